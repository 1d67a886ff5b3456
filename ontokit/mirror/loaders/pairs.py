"""Read a user's own hierarchy from a table of parents and children."""

import re
import unicodedata
from pathlib import Path

import pandas as pd

from learner.errors import InputError
from ontokit.mirror.loaders.incoming import UNKNOWN_RELEASE, Incoming
from ontokit.mirror.loaders.ontology import OntologyRows, source_name
from ontokit.mirror.store import Kind
from ontokit.mirror.systems import SYSTEMS, split_node
from ontokit.tables import read_table, text_values, unescape

# The headings that each column may have, the likeliest first.
_PARENT = "parent parentid parentcode"
_CHILD = "child childid childcode code id"
_PARENT_NAME = "parentname parentlabel parenttitle"
_CHILD_NAME = "childname childlabel childtitle name label title"


def read_pairs(path: Path, name: str | None) -> Incoming:
    """Read the table. A row with no parent is a root, and a child may be a code: icd9cm:428.0."""
    table = read_table(path)
    parents, children, parent_names, child_names = (
        _column(table, headings) for headings in (_PARENT, _CHILD, _PARENT_NAME, _CHILD_NAME)
    )
    if not any(parents) or not any(children):
        raise InputError(
            f"{path} needs filled columns named parent and child; it has "
            f"{', '.join(map(str, table.columns[:8]))}. Rename two of them."
        )
    _check_spellings(path, parents, children)
    ontology = OntologyRows(source_name(name or path.name.partition(".")[0]))
    rows = zip(parents, children, parent_names, child_names, strict=True)
    for parent, child, parent_name, child_name in sorted(rows):
        if parent and not child:
            raise InputError(f"{path}: a row with the parent {parent!r} has no child. Give it one.")
        if parent:
            ontology.add_concept(parent, [parent_name])
        if parent and (code := _icd_code(child)):
            ontology.add_code(parent, *code)
        elif child:
            ontology.add_concept(child, [child_name])
            if parent:
                ontology.add_link(child, parent)
    return ontology.incoming(Kind.TABLE, UNKNOWN_RELEASE)


def _column(table: pd.DataFrame, headings: str) -> list[str]:
    """Return the first of these columns that the table has, or else empty cells."""
    columns = {re.sub(r"[\W_]", "", str(column).lower()): column for column in table.columns}
    for heading in headings.split():
        if heading in columns:
            codes, values = text_values(table[columns[heading]])
            return [unescape(values[code]) if code >= 0 else "" for code in codes]
    return [""] * len(table)


def _check_spellings(path: Path, parents: list[str], children: list[str]) -> None:
    """Refuse a root that is another id misspelled."""
    spellings: dict[str, set[str]] = {}
    for key in {*parents, *children}:
        spellings.setdefault(_loosely(key), set()).add(key)
    for root in sorted(set(parents) - set(children) - {""}):
        if others := spellings[_loosely(root)] - {root, ""}:
            raise InputError(
                f"{path} has both {root!a} and {min(others)!a}. Spell them alike or, if they do "
                "differ, give each root a row with no parent."
            )


def _loosely(key: str) -> str:
    return unicodedata.normalize("NFKC", key).casefold().rstrip(".")


def _icd_code(child: str) -> tuple[str, str] | None:
    system, code = split_node(child.lower()) or ("", "")
    source = SYSTEMS[system].source if system in SYSTEMS else ""
    return (source, code.strip().upper()) if source else None
