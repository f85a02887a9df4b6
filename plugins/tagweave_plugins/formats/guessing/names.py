"""The names that tables give to the native fields."""

import re
from collections.abc import Iterable, Sequence

import tagweave as tw
from tagweave_plugins.formats.guessing import privacy
from tagweave_plugins.formats.guessing.values import Table, key_of

# Each field's usual names, the likeliest first.
_NAMES = {
    "user": "user userid username owneruserid useremail userlogin userhandle useruuid screenname "
    "uid benutzer benutzername utilisateur usuario utente gebruiker",
    "url": "url href link uri",
    "resource": "resource resourceid item itemid movieid artistid bookid productid articleid "
    "documentid docid",
    "tags": "tags tag keywords keyword tagnames tagname taglist labels label hashtags manualtags "
    "automatictags authorkeywords indexkeywords documenttags bookshelves",
    "time": "time timestamp datetime created createdat createdon creationdate datecreated added "
    "addedat addedon dateadded timeadded adddate saved savedat saveddate postedat date ts",
    "title": "title name headline subject documenttitle titel titre titulo",
    "description": "description note notes excerpt abstract abstractnote summary extended body "
    "text content",
}
KEYS = {field: names.split() for field, names in _NAMES.items()}
FIELD_OF = {key: field for field, keys in KEYS.items() for key in keys}
SINGLE_TAGS = {"tag", "keyword", "tagname", "label"}
NUMBERED_TAG = re.compile(r"(tag|keyword|label)s?\d+")


def fields_in(source: tw.Source, names: Iterable[str]) -> set[str]:
    """The native fields that columns of these names would give."""
    fields = FIELD_OF | {key_of(name): field for field, name in source.columns.items() if name}
    keys = [key_of(name) for name in names if len(name) < 200]
    found = {fields[key] for key in keys if key in fields}
    found |= {"tags" for key in keys if NUMBERED_TAG.fullmatch(key)}
    return found | {"private" for key in keys if privacy.is_flag(key)}


def take(table: Table, keys: Sequence[str]) -> Table:
    """Take out all the columns with these names, in the order of the names."""
    present = [name for name in table if key_of(name) in keys]
    return {name: table.pop(name) for name in sorted(present, key=lambda n: keys.index(key_of(n)))}


def take_field(table: Table, field: str) -> Table:
    """Take out the columns with a field's likeliest name.

    A table without a `description` has all its other columns of text taken, in their own order.
    """
    present = {name: key for name in table if (key := key_of(name)) in KEYS[field]}
    best = min(present.values(), key=KEYS[field].index, default=None)
    every = field == "description" != best
    return {name: table.pop(name) for name, key in present.items() if every or key == best}


def take_mapped(source: tw.Source, table: Table) -> dict[str, Table]:
    """Take out the columns that the user has mapped to fields. An empty name maps none."""
    found = {}
    for field, wanted in source.columns.items():
        names = [wanted] if wanted in table else [n for n in table if key_of(n) == key_of(wanted)]
        if names or not wanted:
            found[_field(field)] = {name: table[name] for name in names if wanted}
        elif table:
            raise tw.DataError(f"{source}: {tw.unknown('column', wanted, table)}")
    for name in {name for columns in found.values() for name in columns}:
        del table[name]
    return found


def _field(name: str) -> str:
    """The field that the user means, though they may call it `item` or `shared`."""
    if privacy.is_flag(name):
        return "public" if privacy.means_public(name) else "private"
    return FIELD_OF.get(key_of(name), name)
