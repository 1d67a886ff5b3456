"""Read the triples of an RDF file, a table of links or a networkx graph. Nothing is fetched."""

import gzip
import io
import json
import lzma
import re
import zipfile
import zlib
from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import chain, count
from numbers import Real
from operator import attrgetter
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, TypeAlias
from unicodedata import normalize
from xml.parsers import expat

import numpy as np
import pandas as pd
import pyoxigraph as ox

from learner.data.examples import Indices
from learner.errors import InputError
from learner.progress import log
from ontokit.files import PathLike
from ontokit.graphs import terms
from ontokit.graphs.terms import BLANK, DATE, FOREIGN, NODE, NUMBER, TEXT
from ontokit.tables import is_placeholder, match_columns, read_table, text_values
from ontokit.tables.text import ending, open_text
from ontokit.tables.values import cell_text

if TYPE_CHECKING:
    import networkx as nx

Source: TypeAlias = "PathLike | pd.DataFrame | nx.Graph[Any]"

_FORMATS = {
    **dict.fromkeys([".ttl", ".turtle", ".n3"], ox.RdfFormat.TURTLE),
    **dict.fromkeys([".owl", ".rdf", ".rdfs", ".xml"], ox.RdfFormat.RDF_XML),
    **dict.fromkeys([".jsonld", ".json"], ox.RdfFormat.JSON_LD),
    ".nt": ox.RdfFormat.N_TRIPLES,
    ".nq": ox.RdfFormat.N_QUADS,
    ".trig": ox.RdfFormat.TRIG,
}
_BASE = "relative:/"  # not the file's address, or a later file would name other nodes
_NUMERIC = re.compile(r"decimal|double|float|\w*(integer|int|long|short|byte)", re.IGNORECASE)
_HEADERS = ["subject", "predicate", "object"]
_PREDICATES = {"type": terms.TYPE, "a": terms.TYPE, "label": terms.LABEL}
_PREDICATES |= dict.fromkeys(["subclassof", "isa"], terms.SUBCLASS)
_EDGE_NAMES = ("predicate", "relation", "label", "type")


@dataclass(frozen=True)
class Triples:
    terms: list[str]
    triples: Indices
    """A row for each triple, with the places of its three terms."""
    prefixes: dict[str, str] = field(default_factory=dict)
    untyped: bool = False
    """It is a table, in which a number looks like a node's name."""


def read_triples(source: Source, encoding: str | None) -> Triples:
    if hasattr(source, "is_multigraph"):
        return _numbered(_networkx_terms(source))
    assert isinstance(source, str | pd.DataFrame) or hasattr(source, "__fspath__")
    try:
        if isinstance(source, pd.DataFrame) or ending(Path(source)) not in _FORMATS:
            return _from_table(read_table(source, encoding=encoding), source)
        return _from_rdf(Path(source), encoding)
    except (EOFError, gzip.BadGzipFile, zlib.error, lzma.LZMAError, zipfile.BadZipFile) as error:
        raise InputError(f"{source} is damaged or cut short. Copy it again.") from error


def _numbered(flat: Iterable[Any]) -> Triples:
    places: dict[Any, int] = defaultdict(count().__next__)
    numbers = array("i", map(places.__getitem__, flat))
    return Triples(list(places), np.frombuffer(numbers, np.intc).reshape(-1, 3))


def _from_rdf(path: Path, encoding: str | None) -> Triples:
    format = _FORMATS[ending(path)]
    if format == ox.RdfFormat.RDF_XML:
        format = _checked_xml(path, encoding)
    elif format == ox.RdfFormat.JSON_LD:
        _check_json(path, encoding)
    with open_text(path, encoding) as stream:
        try:
            parser = ox.parse(stream, format, base_iri=_BASE, rename_blank_nodes=True)
            parts = map(attrgetter("subject", "predicate", "object"), parser)
            found = _numbered(chain.from_iterable(parts))
        except SyntaxError as error:
            line = error.lineno or _failing_line(path, format, encoding)
            raise _syntax_error(path, line, error.msg, format) from error
    names = list(map(_term, found.terms))
    if f"{NODE}{terms.OWL}imports" in names:
        log.info(f"{path} imports other files, which are not fetched. Name any that you need.")
    return replace(found, terms=names, prefixes=parser.prefixes)


def _checked_xml(path: Path, encoding: str | None) -> ox.RdfFormat:
    """Return the file's format: a .owl file may be Turtle.

    The RDF parser would accept XML that is cut short, and expand its entities without limit.
    """
    with open_text(path, encoding) as stream:
        text, parser = stream.read(1 << 20), expat.ParserCreate()
        if not re.match(r"\s*<(?![\w+.-]+:/)", text):
            return ox.RdfFormat.TURTLE
        try:
            while text:
                parser.Parse(text)
                text = stream.read(1 << 20)
            parser.Parse("", True)
        except expat.ExpatError as error:
            cause = expat.ErrorString(error.code)
            raise _syntax_error(path, error.lineno, cause, ox.RdfFormat.RDF_XML) from error
    return ox.RdfFormat.RDF_XML


def _check_json(path: Path, encoding: str | None) -> None:
    """Refuse JSON that is nested so deeply that the RDF parser would crash."""
    with open_text(path, encoding) as stream:
        try:
            json.load(stream, object_pairs_hook=len)  # which keeps no object
        except json.JSONDecodeError as error:
            raise _syntax_error(path, error.lineno, error.msg, ox.RdfFormat.JSON_LD) from error
        except RecursionError as error:
            raise InputError(f"{path} is nested too deeply. Save it flattened.") from error


class _LineReader(io.RawIOBase):
    """Hands out at most a line at a time, and counts the lines."""

    def __init__(self, stream: IO[str]) -> None:
        self.stream, self.line, self.ended = stream, 0, True

    def read(self, size: int = -1) -> bytes:
        text = self.stream.readline(size // 4)  # a character takes up to four bytes
        self.line += self.ended and bool(text)
        self.ended = text.endswith("\n")
        return text.encode()


def _failing_line(path: Path, format: ox.RdfFormat, encoding: str | None) -> int:
    """Return how far the parser gets, for an error that has no position of its own."""
    with open_text(path, encoding) as stream:
        reader: Any = _LineReader(stream)
        try:
            sum(1 for _ in ox.parse(reader, format, base_iri=_BASE))
        except SyntaxError:
            return int(reader.line)
    return 1


def _syntax_error(path: Path, line: int, cause: str, format: ox.RdfFormat) -> InputError:
    cause = re.sub(r"^Parser error .*?: ", "", cause)[:200].rstrip(".")
    if "remote context" in cause:
        return InputError(f"{path} names a @context, which is not fetched. Put it in the file.")
    return InputError(f"{path}, line {line}: {cause}. It was read as {format.name}.")


def _term(term: Any) -> str:
    if isinstance(term, ox.NamedNode):
        return NODE + term.value.removeprefix(_BASE)
    if not isinstance(term, ox.Literal):
        return BLANK + str(term)
    if term.language:
        return (TEXT if term.language.partition("-")[0] == "en" else FOREIGN) + term.value
    kind = term.datatype.value.removeprefix(terms.XSD)
    if kind == "boolean":
        return TEXT + {"1": "true", "0": "false"}.get(term.value, term.value)
    is_date = kind.startswith(("date", "time"))
    return (NUMBER if _NUMERIC.fullmatch(kind) else DATE if is_date else TEXT) + term.value


def _from_table(table: pd.DataFrame, source: object) -> Triples:
    try:
        columns = [table[name] for name in match_columns(table, _HEADERS)]
    except InputError as error:
        name = "The table of links" if isinstance(source, pd.DataFrame) else source
        raise InputError(
            f"{name} needs the columns subject, predicate and object. {error} An RDF file needs "
            "the ending of its format: .ttl, .nt, .rdf or .jsonld."
        ) from error
    found: list[str] = []
    places, known = [], []
    for column, term in zip(columns, (node_term, _predicate_term, node_term), strict=True):
        codes, texts = text_values(column)
        known.append(~np.array([*map(is_placeholder, texts), True])[codes])
        places.append(codes + len(found))
        found += map(term, texts)
    if len(partial := np.flatnonzero(known[2] & ~(known[0] & known[1]))):
        raise InputError(f"Row {partial[0] + 1:,} of the links lacks its subject or predicate.")
    _warn_of_lookalikes(found)
    # A node whose only value is unknown is still in the graph, so `found` keeps it.
    return Triples(found, np.stack(places, axis=1)[known[2]], untyped=True)


def _warn_of_lookalikes(found: list[str]) -> None:
    """Warn of names that differ only as typing does. They may be a class and one of its nodes."""
    seen: dict[str, str] = {}
    for name in (term[1:] for term in found if "://" not in term):
        other = seen.setdefault(normalize("NFKC", name).casefold().rstrip("."), name)
        if other != name and not is_placeholder(name):
            log.warning(f"In the links, {other!a} and {name!a} look alike but are two names.")
            return


def node_term(name: str) -> str:
    name = name if "://" in name else normalize("NFC", name)  # an IRI is exact
    return NODE + (name[1:-1] if name[:1] + name[-1:] == "<>" else name)


def _predicate_term(name: str) -> str:
    bare = re.sub(r"^rdfs?:|[\s_-]", "", name.lower())
    return node_term(_PREDICATES.get(bare, name))


def _networkx_terms(graph: Any) -> Iterator[str]:
    """Yield three terms for each edge, and for each value of a node's attributes."""
    for node, attributes in graph.nodes(data=True):
        subject = node_term(cell_text(node))
        yield from (subject, NODE + terms.TYPE, f"{NODE}{terms.OWL}Thing")  # it may have no edge
        for name, held in attributes.items():
            predicate = _predicate_term(str(name))
            is_class = predicate[1:] in (terms.TYPE, terms.SUBCLASS)
            for value in held if isinstance(held, list | tuple | set | frozenset) else [held]:
                is_number = isinstance(value, Real) and not isinstance(value, bool)
                kind = NODE if is_class else NUMBER if is_number else TEXT
                if text := cell_text(value):
                    yield from (subject, predicate, kind + text)
    edges = graph.edges(data=True, **({"keys": True} if graph.is_multigraph() else {}))
    for one, other, *key, attributes in edges:
        names = [*map(attributes.get, _EDGE_NAMES), *key, "links to"]
        predicate = _predicate_term(next(n for n in names if n and isinstance(n, str)))
        one, other = node_term(cell_text(one)), node_term(cell_text(other))
        yield from (one, predicate, other)
        if not graph.is_directed():
            yield from (other, predicate, one)
