"""BibTeX libraries, whose keywords are their owner's tags."""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

import attrs
import pandas as pd

import tagweave as tw
from tagweave_plugins.formats import editing, latex
from tagweave_plugins.formats.editing import Change, EditableItem, Plan, Span, TextEditor
from tagweave_plugins.formats.file import File
from tagweave_plugins.formats.files import first_part, once_per_source, required_parts
from tagweave_plugins.formats.guessing import privacy
from tagweave_plugins.formats.items import keep_apart, line_counter, rows_of, tags_field

_START = re.compile(r"(?:(?:%|Scopus|EXPORT DATE)[^\r\n]*+\s*+)*+@\w+\s*[{(]")
_DECLARATION = re.compile(r"(?m)^% Encoding: *([\w-]+)")
_ADDED = ("added-at", "date-added", "creationdate", "timestamp")
_BIBSONOMY_FIELDS = {"interhash", "intrahash", "added-at"}
# A separator counts only outside these.
_WHOLE = rf"{latex.ENTITY}|\\.|{latex.GROUP}"
# The separators in order of precedence. Springer's templates have `\and`, and print it as a dot.
_MARKS = {";": ";", r" \and ": r"\\and\b", " · ": r"\s·\s", ",": ","}
_PART = rf'{latex.GROUP}|"(?:{latex.GROUP}|\\.|[^"])*+"|[\w:.-]++'
_JOINED = re.compile(rf"(?:{_PART})(?:\s*+#\s*+(?:{_PART}))++")


@attrs.frozen
class BibTex:
    """BibTeX or BibLaTeX entries with `keywords`. A resource is known by its citation key."""

    def recognises(self, source: tw.Source) -> bool:
        return first_part(source, lambda f: f.name.endswith(".bib") or _START.match(f.head))

    def read(self, source: tw.Source) -> pd.DataFrame:
        entries = _entries(source)
        lists = [found.spans for entry in entries for found in entry.keywords if found.spans]
        phrases = sum(" " in spans[0].tag for spans in lists)
        if source.tag_separator is None and all(len(s) == 1 for s in lists) and phrases > 1:
            tw.notice(f"{source}: each entry has one tag; --tag-separator ' ' splits at spaces")
        return rows_of(source, entries)


class _Field(NamedTuple):
    """A field's name in lower case, and where its value stands, with any braces or quotes."""

    name: str
    start: int
    end: int
    content: str


class _Keywords(NamedTuple):
    field: _Field
    separator: str
    spans: list[Span]


@attrs.frozen(eq=False, kw_only=True)
class _Entry(EditableItem):
    keywords: list[_Keywords]
    usual_separator: str
    # The end of the last field, or of the key if there are no fields, and the space before it.
    end: int
    indent: str


@attrs.frozen
class BibTexEditor(TextEditor[_Entry]):
    """Changes the `keywords` of entries, with each entry's own separator."""

    def items(self, source: tw.Source) -> list[_Entry]:
        return _entries(source)

    def can_hold(self, source: tw.Source) -> Callable[[str], bool]:
        forbidden = {",", ";", "{", "}", source.tag_separator or ","}
        if all(entry.usual_separator == " " for entry in _entries(source)):
            forbidden.add(" ")
        return lambda tag: not any(sign in tag for sign in forbidden)

    def changes(self, source: tw.Source, item: _Entry, plan: Plan) -> Iterable[Change]:
        if not item.keywords:
            name = tags_field(source) or "keywords"
            value = _written(source, item, plan.added)
            yield Change(item.end, item.end, f",{item.indent}{name} = {{{value}}}")
        for keywords in item.keywords:
            # New tags join the last of several fields.
            own = plan if keywords is item.keywords[-1] else plan._replace(added=[])
            if own.applied(keywords.spans) != [span.tag for span in keywords.spans]:
                value = _edited(source, item, keywords, own)
                yield Change(keywords.field.start, keywords.field.end, value)


def _edited(source: tw.Source, entry: _Entry, keywords: _Keywords, plan: Plan) -> str:
    """The field's new value, with its braces or quotes."""
    field, separator, spans = keywords
    gap = field.content[spans[0].end : spans[1].start] if len(spans) > 1 else ""
    gap = gap if gap.strip() == separator.strip() and gap else _spaced(separator)
    changes = editing.list_changes(spans, plan, _speller(source), gap, len(field.content))
    content, wanted = editing.changed(field.content, changes), plan.applied(spans)
    if _tags_in(source, content, entry.usual_separator) != wanted:
        content = _written(source, entry, wanted)
    if not wanted and field.name != "author_keywords" and "author_keywords" in entry.fields:
        # A blank field would give way to the author's keywords.
        content = source.tag_separator or ";"
    quoted = entry.text[field.start] == '"' and '"' not in content
    return f'"{content}"' if quoted else f"{{{content}}}"


def _written(source: tw.Source, entry: _Entry, tags: list[str]) -> str:
    """A whole list, in the first of the usual ways that reads back as these tags."""
    spelled = list(map(_speller(source), tags))
    for separator in entry.usual_separator, ",", ";":
        content = _spaced(separator).join(spelled)
        # A lone tag may need a separator after it, to show that its space or comma is not one.
        for way in content, content + separator:
            if _tags_in(source, way, entry.usual_separator) == tags:
                return way
    raise tw.DataError(f"{source}, {entry.file.unit()} {entry.line}: cannot hold the tags {tags}")


def _spaced(separator: str) -> str:
    return f"{separator} " if separator in {",", ";"} else separator


def _speller(source: tw.Source) -> Callable[[str], str]:
    """Spell a tag as the library already does: to JabRef, `a_b` and `a\\_b` are two keywords."""
    if _speller not in source.memo:
        source.memo[_speller] = {
            tag: field.content[start:end]
            for other in _entries(source)
            for field, _, spans in other.keywords
            for start, end, tag in spans
        }
    return lambda tag: source.memo[_speller].get(tag) or latex.escaped(tag)


@once_per_source
def _entries(source: tw.Source) -> list[_Entry]:
    entries = [entry for file in required_parts(source) for entry in _in_file(source, file)]
    keep_apart(entries, "title", "author")
    return entries


def _in_file(source: tw.Source, file: File) -> Iterator[_Entry]:
    from bibtexparser import model
    from bibtexparser.entrypoint import parse_string

    declared = _DECLARATION.search(file.head, 0, 1024)
    encoding = declared[1] if declared else "utf-8"
    text = file.text(encoding)
    line_at, end = line_counter(text), 0
    strings: dict[str, str] = {}
    # Only the fields that the user has asked for are worth converting from LaTeX.
    named = {name.lower() for name in source.columns.values()}
    for block in parse_string(text, parse_stack=[]).blocks:
        # The parser sets aside an entry that repeats a key or a field, but it is still a post.
        parsed = getattr(block, "ignore_error_block", None) or block
        start = text.index(parsed.raw or "", end)
        end = start + len(parsed.raw or "")
        if isinstance(parsed, model.String):
            strings[parsed.key.lower()] = _content(parsed.value, strings)
        elif isinstance(parsed, model.ParsingFailedBlock):
            source.reject(line_at(start), "not a valid BibTeX entry", file.unit())
            end = start + 1
        elif isinstance(parsed, model.Entry):
            fields, fields_end, indent = _fields(parsed, text, start, strings)
            first = {field.name: field.content for field in reversed(fields)}
            usual = _usual_separator(source, first)
            keywords = _keywords(source, fields, usual)
            spans = [span for found in keywords for span in found.spans]
            yield _Entry(
                file=file,
                line=line_at(start),
                record=_record(parsed.key, first, spans),
                fields={n: latex.plain(v) if n in named else "" for n, v in first.items()},
                text=text,
                encoding=encoding,
                spans=spans,
                keywords=keywords,
                usual_separator=usual,
                end=fields_end,
                indent=indent,
            )


def _fields(
    entry: Any, text: str, start: int, strings: dict[str, str]
) -> tuple[list[_Field], int, str]:
    """An entry's fields, where they end, and the space before the last."""
    opening = start + len(re.split(r"[{(]", entry.raw, maxsplit=1)[0]) + 1
    end = text.index(entry.key, opening) + len(entry.key)
    fields, indent = [], " "
    for field in entry.fields:
        name_start = text.index(field.key, end)
        indent = text[end:name_start].rpartition(",")[2]
        value_start = text.index(field.value, text.index("=", name_start + len(field.key)) + 1)
        end = value_start + len(field.value)
        # The parser takes a comment on the line above a field for part of its name.
        name = field.key.rpartition("\n")[2].strip().lower()
        fields.append(_Field(name, value_start, end, _content(field.value, strings)))
    return fields, end, indent


def _content(value: str, strings: dict[str, str]) -> str:
    """A value without its braces or quotes, and with the strings that it names filled in."""
    is_joined = "#" in value and _JOINED.fullmatch(value)
    parts = re.findall(_PART, value) if is_joined else [value] * bool(value)
    return "".join(p[1:-1] if p[0] in '{"' else strings.get(p.lower(), p) for p in parts)


def _record(key: str, fields: dict[str, str], spans: list[Span]) -> dict[str, Any]:
    title = latex.plain(fields.get("title", ""))
    return {
        "resource": key or title,
        "tags": [span.tag for span in spans],
        "time": next((fields[name] for name in _ADDED if name in fields), None),
        "title": title,
        "description": latex.plain(fields.get("abstract", "")),
        "author": latex.plain(fields.get("author", "")),
        "url": fields.get("url"),
    } | {name: value for name, value in fields.items() if privacy.is_flag(name)}


def _usual_separator(source: tw.Source, fields: dict[str, str]) -> str:
    """What the program that wrote an entry puts between keywords."""
    if source.tag_separator is not None:
        return source.tag_separator
    if _BIBSONOMY_FIELDS & set(fields) or "bibsonomy" in fields.get("biburl", ""):
        return " "
    return ";" if "author_keywords" in fields or fields.get("source") == "Scopus" else ","


def _keywords(source: tw.Source, fields: list[_Field], usual: str) -> list[_Keywords]:
    """The fields with the tags. Scopus's author keywords serve where the others are blank."""

    def named(*names: str | None) -> list[_Keywords]:
        return [_Keywords(f, *_split(source, f.content, usual)) for f in fields if f.name in names]

    if chosen := tags_field(source):
        return named(chosen)
    own, authors = named("keywords", "keyword"), named("author_keywords")
    return own if any(found.field.content.strip("{} \t\r\n") for found in own) else authors or own


def _split(source: tw.Source, content: str, usual: str) -> tuple[str, list[Span]]:
    """A field's separator and tags. A keyword may have a comma in it, but hardly a semicolon."""
    # Web of Science puts a second pair of braces around every value.
    inset = int(bool(re.fullmatch(latex.GROUP, content)))
    start, end = inset, len(content) - inset
    separator = usual
    if source.tag_separator is None and usual != ";":
        outside = re.sub(rf"(?!\\and\b)(?:{_WHOLE})", "", content[start:end])
        found = (mark for mark, pattern in _MARKS.items() if re.search(pattern, outside))
        separator = next(found, usual)
    return separator, editing.split(content, start, end, separator, latex.plain, _WHOLE)


def _tags_in(source: tw.Source, content: str, usual: str) -> list[str]:
    return [span.tag for span in _split(source, content, usual)[1]]
