"""The terms of a graph. Each is a text whose first character says what kind it is."""

import hashlib
import json
import re

from learner.data.schema import CLASS

NODE, BLANK, TEXT, NUMBER, DATE = '<_"#~'
FOREIGN = "@"  # a text in a language other than English

RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
RDFS = "http://www.w3.org/2000/01/rdf-schema#"
OWL = "http://www.w3.org/2002/07/owl#"
SKOS = "http://www.w3.org/2004/02/skos/core#"
XSD = "http://www.w3.org/2001/XMLSchema#"
TYPE, SUBCLASS, LABEL = f"{RDF}type", f"{RDFS}subClassOf", f"{RDFS}label"
LABELS = (LABEL, f"{SKOS}prefLabel")
# These describe the vocabulary, and say nothing of a node.
BUILT_IN = (TYPE, RDFS, OWL, *(f"{SKOS}{name}Label" for name in ("pref", "alt", "hidden")))

_ABSOLUTE = re.compile(r'[A-Za-z][A-Za-z\d+.-]*:[^\x00-\x20<>"{}|^`\\]*')
_WORD_START = re.compile(r"(?<=[a-z])(?=[A-Z])|_")


def is_iri(name: str) -> bool:
    return bool(_ABSOLUTE.fullmatch(name))


def local_name(name: str) -> str:
    """Return the end of an IRI, after its last slash, hash or colon. Other names stay whole."""
    return re.split("[/#:]", name)[-1] or name if is_iri(name) else name


def spaced(name: str) -> str:
    """Return a local name as words: "beta blocker" for BetaBlocker. Acronyms keep their case."""
    words = _WORD_START.sub(" ", local_name(name)).split()
    return " ".join(word.lower() if word[1:].islower() else word for word in words) or "_"


def concept_of(term: str, is_class: bool) -> str:
    """Return the identifier by which rules and models know a node, class or value."""
    if term[0] != NODE:
        return json.dumps(term[1:], ensure_ascii=False)
    return f"{CLASS * is_class}{term}>"


def is_concept(node: str) -> bool:
    """Return whether this node of a study's hierarchy comes from a graph."""
    return node.startswith((NODE, TEXT, CLASS + NODE))


def name_in(concept: str) -> str:
    """Return a concept's IRI, or its name or value if it has none."""
    return json.loads(concept) if concept[0] == TEXT else concept.removeprefix(CLASS)[1:-1]


def cell_code(concept: str) -> str:
    """Return what stands for a concept in a cell, the same in every graph: Statin_3fa9c1d2.

    The digits keep apart IRIs that end alike, or differ only in letter case.
    """
    name = name_in(concept)
    digest = hashlib.sha256(name.encode(errors="replace")).hexdigest()[:8]
    return f"{re.sub('[^A-Za-z0-9]+', '_', local_name(name)[:40]).strip('_') or 'x'}_{digest}"
