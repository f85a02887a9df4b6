"""Thesauri in SKOS, written as Turtle, N-Triples or RDF/XML."""

import re

import attrs
import pandas as pd

import tagweave as tw
from tagweave_plugins.formats import concepts
from tagweave_plugins.formats.concepts import Concept
from tagweave_plugins.formats.file import File
from tagweave_plugins.formats.files import first_part, required_parts
from tagweave_plugins.formats.markup import declared_encoding

_SKOS = "http://www.w3.org/2004/02/skos/core#"
_TYPE = "http://www.w3.org/1999/02/22-rdf-syntax-ns#type"
_DEPRECATED = "http://www.w3.org/2002/07/owl#deprecated"
_NOT_CONCEPTS = {f"{_SKOS}{kind}" for kind in ("ConceptScheme", "Collection", "OrderedCollection")}
_SUFFIXES = (".ttl", ".nt", ".n3", ".rdf", ".owl", ".skos", ".jsonld")
_XML = re.compile(r"<(\?xml|!|(\w+:)?RDF\s)")
_JSON = re.compile(r'\[?\s*\{\s*"')


@attrs.frozen
class Skos:
    """SKOS concepts. A preferred label is the tag, and the other labels are its aliases.

    Args:
        language: Whose labels are the tags. By default it is the one with the most labels.
    """

    language: str | None = None

    def recognises(self, source: tw.Source) -> bool:
        return first_part(source, lambda f: f.name.endswith(_SUFFIXES) or _is_rdf(f.head))

    def entries(self, source: tw.Source) -> pd.DataFrame:
        thesaurus = _Thesaurus()
        for file in required_parts(source):
            _parse(file, thesaurus)
        found = [c for uri, c in thesaurus.concepts.items() if uri not in thesaurus.left_out]
        return concepts.entries(source, found, self.language, "skos")


def _is_rdf(head: str) -> bool:
    return _SKOS in head and head.upper().startswith(("<", "@", "#", "PREFIX ", "BASE "))


@attrs.define
class _Thesaurus:
    """What the statements say about labels, in the order in which they say it."""

    concepts: dict[str, Concept] = attrs.field(factory=dict)
    left_out: set[str] = attrs.field(factory=set)

    def add(self, subject: str, predicate: str, value: str, language: str) -> None:
        if (predicate == _TYPE and value in _NOT_CONCEPTS) or (
            predicate == _DEPRECATED and value in {"true", "1"}
        ):
            self.left_out.add(subject)
        if not (predicate.startswith(_SKOS) and value.strip()):
            return
        concept = self.concepts.get(subject) or self.concepts.setdefault(subject, Concept(subject))
        match predicate.removeprefix(_SKOS):
            case "prefLabel" if language not in concept.labels:
                concept.labels[language] = value
            case "prefLabel" | "altLabel" | "hiddenLabel":
                concept.other_labels.append(value)
            case "definition":
                concept.descriptions[language] = value
            case "scopeNote":
                concept.descriptions.setdefault(language, value)


def _parse(file: File, thesaurus: _Thesaurus) -> None:
    from xml.etree import ElementTree

    import pyoxigraph as rdf

    # JSON-LD cannot be read without fetching the contexts that it names.
    if _JSON.match(file.head):
        raise tw.DataError(f"{file.path} is JSON-LD; give the thesaurus as Turtle or RDF/XML")
    is_xml = bool(_XML.match(file.head))
    syntax = rdf.RdfFormat.RDF_XML if is_xml else rdf.RdfFormat.TURTLE
    text = file.text(declared_encoding(file) if is_xml else "utf-8")
    try:
        if is_xml:
            # This resolves the entities. Oxigraph would let them grow without limit.
            text = ElementTree.tostring(ElementTree.fromstring(text), "unicode")
        # The base stands in for the file's place, so that an id does not depend on it.
        for quad in rdf.parse(text, syntax, base_iri="file:///", lenient=True):
            subject, value = quad.subject, quad.object
            if not (isinstance(subject, rdf.Triple) or isinstance(value, rdf.Triple)):
                language = getattr(value, "language", None) or ""
                thesaurus.add(subject.value, quad.predicate.value, value.value, language.lower())
    except (SyntaxError, RecursionError) as error:
        reason = " ".join(str(error).split())[:200]
        raise tw.DataError(f"{file.path} is not valid {syntax.name}: {reason}") from error
