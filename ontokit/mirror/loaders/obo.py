"""Read an OBO file: its terms, is_a links, exact synonyms and cross-references."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import fastobo

from learner.errors import InputError
from ontokit.mirror.loaders.cross_references import Width, holders, stated_width
from ontokit.mirror.loaders.incoming import UNKNOWN_RELEASE, Incoming
from ontokit.mirror.loaders.ontology import OntologyRows, source_name
from ontokit.mirror.store import Kind
from ontokit.tables.text import read_text

# OBO's prefixes for sources that UMLS names otherwise.
_SOURCES = {
    "ICD9": "ICD9CM",
    "ICD_9_CM": "ICD9CM",
    "ICD_10_CM": "ICD10CM",
    "MEDDRA": "MDR",
    "MESH": "MSH",
    "NCIT": "NCI",
    "SCTID": "SNOMEDCT_US",
}
_DATE = re.compile(r"(_\d+){3}$")  # as in SNOMEDCT_US_2023_03_01

Cited = dict[tuple[str, str], dict[str, Width]]  # by source and code, the terms that cite it


def read_obo(path: Path, name: str | None) -> Incoming:
    document = _parsed(path)
    terms = [frame for frame in document if isinstance(frame, fastobo.term.TermFrame)]
    if not terms:
        raise InputError(f"{path} has no [Term]. Name an ontology in OBO format.")
    prefixes = Counter(getattr(term.id, "prefix", path.name.partition(".")[0]) for term in terms)
    ontology = OntologyRows(source_name(name or prefixes.most_common(1)[0][0]))
    cited: Cited = defaultdict(dict)
    for term in terms:
        _add_term(ontology, term, cited)
    tree = ontology.hierarchy()
    for code, citers in cited.items():
        for holder in holders(citers, tree):
            ontology.add_code(holder, *code)
    versions = [c.version for c in document.header if c.raw_tag() == "data-version"]
    release = versions[0] if versions else UNKNOWN_RELEASE
    date = re.search(r"\d{4}-\d\d-\d\d", release)
    return ontology.incoming(Kind.OBO, date[0] if date else release)


def _parsed(path: Path) -> Any:
    try:
        return fastobo.loads(read_text(path) + "\n", threads=1)
    except SyntaxError as error:
        raise InputError(
            f"{path}, line {error.lineno}: not OBO 1.4 ({error.msg}). Mend the line, or convert "
            "the ontology with ROBOT."
        ) from None


def _add_term(ontology: OntologyRows, term: Any, cited: Cited) -> None:
    key = str(term.id)
    clauses: dict[str, list[Any]] = {}
    for clause in term:
        clauses.setdefault(clause.raw_tag(), []).append(clause)

    def values(tag: str, attribute: str) -> list[Any]:
        return [getattr(clause, attribute) for clause in clauses.get(tag, [])]

    synonyms = [each.desc for each in values("synonym", "synonym") if each.scope == "EXACT"]
    obsolete = any(values("is_obsolete", "obsolete"))
    ontology.add_concept(key, [*values("name", "name"), *synonyms], obsolete)
    for alias in values("alt_id", "alt_id"):
        ontology.retire(str(alias), "SY", key)
    if obsolete:
        _retire(ontology, key, values("replaced_by", "term"), values("consider", "term"))
        return
    for parent in values("is_a", "term"):
        ontology.add_link(key, str(parent))
    for code, width in _citations(clauses):
        cited[code][key] = width


def _citations(clauses: dict[str, list[Any]]) -> Iterator[tuple[tuple[str, str], Width]]:
    """Yield the source and code of each cross-reference, and then of each SKOS match."""
    stated = [
        (str(clause.xref.id), stated_width(q.value for q in clause.qualifiers or ()))
        for clause in clauses.get("xref", [])
    ]
    for clause in clauses.get("property_value", []):
        match = clause.property_value
        if (width := stated_width([str(match.relation)])) != Width.UNSTATED:
            stated.append((str(match.value), width))
    for identifier, width in stated:
        prefix, _, code = re.sub(r"\\(.)", r"\1", identifier).partition(":")
        if code and not code.startswith("//"):
            prefix = _DATE.sub("", re.sub(r"\W", "_", prefix.upper()))
            yield (_SOURCES.get(prefix, prefix), code), width


def _retire(
    ontology: OntologyRows, key: str, replacements: list[Any], suggestions: list[Any]
) -> None:
    """Record an obsolete term. It counts as merged only if it has a single replacement."""
    if len(replacements) == 1:
        ontology.retire(key, "SY", str(replacements[0]))
        return
    for successor in replacements + suggestions:
        ontology.retire(key, "RO", str(successor))
