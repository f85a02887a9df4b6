"""The reader of ARFF files, as Mulan and MEKA use them."""

import re
from pathlib import Path

import attrs
import pandas as pd

import tagweave as tw
from tagweave_plugins.formats.common.items import Item, rows_of
from tagweave_plugins.formats.multilabel.resources import with_resources
from tagweave_plugins.formats.sources.listing import (
    beside,
    files_of,
    first_part,
    required_parts,
    several,
)
from tagweave_plugins.formats.sources.opening import File
from tagweave_plugins.formats.syntax.arff import Attribute, cells_of, read_header, tokens_of
from tagweave_plugins.formats.syntax.xml_rows import elements
from tagweave_plugins.shared.feature_text import FIELD, MISSING, NUMBER, feature_name

_NUMBER = re.compile(NUMBER)
_RELATION = re.compile(r"(?:%.*\s+)*+@relation\s", re.IGNORECASE)
_MEKA_LABELS = re.compile(r":(?:.*\s)?-C\s+(-?\d+)")


@attrs.frozen(kw_only=True)
class Arff:
    """Weka's ARFF, dense or sparse, with its labels marked as Mulan or MEKA does it.

    Args:
        labels: Which attributes are labels, where the file's relation has no `-C` and no XML file
            beside it is named after it. It is the path of such a file, or a number: the first so
            many attributes, or the last if it is negative.
    """

    labels: int | str | None = None

    def recognises(self, source: tw.Source) -> bool:
        has_only_arff = all(file.name.endswith((".arff", ".xml")) for file in files_of(source))
        if has_only_arff and _arff_files(source):
            return True
        return first_part(source, lambda file: _RELATION.match(file.head))

    def read(self, source: tw.Source) -> pd.DataFrame:
        file, *others = _arff_files(source) or required_parts(source)
        if others:  # Mulan's archives have every row twice: in a whole file and in its two halves.
            raise several(source, [file, *others])
        lines = file.numbered()
        relation, attributes = read_header(file, lines)
        columns = _Columns.of(attributes, self._labels(source, file, relation, attributes))
        items = []
        for number, line in lines:
            try:
                if tokens := tokens_of(line):
                    record = columns.record(cells_of(tokens, len(attributes)))
                    items.append(Item(file=file, line=number, record=record))
            except ValueError as error:
                source.reject(number, str(error), file.unit())
        return rows_of(source, with_resources(items), fixed_tags=True)

    def _labels(
        self, source: tw.Source, file: File, relation: str, attributes: list[Attribute]
    ) -> set[str]:
        """The names of the attributes that are labels."""
        labels, names = self.labels, [attribute.name for attribute in attributes]
        if labels is None and (meka := _MEKA_LABELS.search(relation)):
            labels = int(meka[1])
        if isinstance(labels, int):
            if not 0 < abs(labels) <= len(names):
                raise tw.DataError(f"{source} cannot have {labels} labels among its attributes")
            return set(names[:labels] if labels > 0 else names[labels:])
        xml = _named_file(Path(labels)) if labels else _labels_beside(source, file)
        found = elements(tw.Source(path=Path(xml.path)), xml)
        listed = {fields.get("name", "") for _, name, fields in found if name == "label"}
        if not listed:
            raise tw.DataError(f"{xml.path} lists no labels")
        if absent := listed.difference(names):
            raise tw.DataError(f"{xml.path} lists the label {min(absent)!r}, which {source} lacks")
        return listed


def _arff_files(source: tw.Source) -> list[File]:
    return [file for file in files_of(source) if file.name.endswith(".arff")]


def _named_file(path: Path) -> File:
    if not path.is_file():
        raise tw.DataError(f"{path}: no such file")
    return required_parts(tw.Source(path=path))[0]


def _labels_beside(source: tw.Source, file: File) -> File:
    """The XML file of `a-b.arff`, which is `a-b.xml` or else `a.xml`."""
    for separator in reversed(list(re.finditer(r"[-_. ]", file.name))):
        if xml := beside(source, file, f"{file.name[: separator.start()]}.xml"):
            return xml
    raise tw.DataError(
        f"{source} does not say which attributes are labels, and no XML file beside it is named "
        "after it. Name one with --format 'arff(labels=\"FILE.xml\")', or count them: "
        "'arff(labels=6)' takes the first six attributes, and 'arff(labels=-6)' the last six"
    )


@attrs.frozen
class _Columns:
    """What each attribute of an ARFF file means for a post.

    A sparse row leaves out a nominal attribute that has its first value. `unsaid` has those values,
    where they are not 0.
    """

    attributes: list[Attribute]
    labels: set[str]
    names: list[str]
    unsaid: dict[int, str | None]

    @classmethod
    def of(cls, attributes: list[Attribute], labels: set[str]) -> "_Columns":
        firsts = {place: values[0] for place, (_, _, values) in enumerate(attributes) if values}
        names = [feature_name(attribute.name) for attribute in attributes]
        return cls(attributes, labels, names, {p: v for p, v in firsts.items() if v != "0"})

    def record(self, cells: dict[int, str | None]) -> dict[str, object]:
        tags, features, texts = [], [], []
        for place, value in sorted((self.unsaid | cells).items()):
            name, kind, values = self.attributes[place]
            if value is not None and kind == "nominal" and value not in values:
                raise ValueError(f"{name} has the value {value!r}, which is not declared")
            is_number = value is not None and _NUMBER.fullmatch(value)
            if name in self.labels:
                if value is not None and not (is_number and float(value) in (0, 1)):
                    raise ValueError(f"the label {name} must be 0 or 1, not {value!r}")
                tags += [name] if value and float(value) else []
            elif kind == "numeric" or values in (("0", "1"), ("1", "0")):
                if value is not None and not is_number:
                    raise ValueError(f"{name} must be a number, not {value!r}")
                if value is None or float(value):
                    features.append(f"{self.names[place]}:{value or MISSING}")
            elif kind == "nominal" and value not in (None, "0"):
                features.append(f"{self.names[place]}={feature_name(str(value))}:1")
            elif kind == "string" and value:
                texts.append(value)
        description = {"description": "\n".join(texts)} if texts else {}
        return {"tags": tags, FIELD: " ".join(features), **description}
