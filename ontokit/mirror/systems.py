"""Coding systems: the source that holds each, the atoms that carry its codes, its node names."""

import re
from dataclasses import dataclass
from functools import cache

# A cross-reference to a source that is itself loaded. It leaves the code to that source's atom.
CROSS_REFERENCE = "XR"
OMOP = "OMOP"
RXNORM = "RXNORM"
GROUPERS = ("CCS", "CCSR", "CHARLSON", "ELIXHAUSER")

ERAS = {"icd9cm": "ICD-9", "icd9proc": "ICD-9", "icd10cm": "ICD-10", "icd10pcs": "ICD-10"}
SUCCESSORS = {"icd9cm": "icd10cm", "icd9proc": "icd10pcs"}

# Entry terms and the like reuse a code under other CUIs, so they never carry it.
CODE_TYPES = {
    "ICD9CM": ("PT", "HT"),
    "ICD10CM": ("PT", "HT"),
    "ICD10PCS": ("PT", "HT", "HX", "PX"),
    "MSH": ("MH", "NM"),
    "SNOMEDCT_US": ("PT", "OAP", "OP"),  # the preferred term of an active or retired concept
    "CCS": ("SD",),  # procedures and the multi-level groups reuse the same numbers
}
OTHER_TYPES = ("ET", "CE", "EP", "PEP", "PCE", "PM", CROSS_REFERENCE)

_PROCEDURE = re.compile(r"\d\d(?!\d)")  # 40.19 and 35-39.99, against 401.9
_CODE_NODE = re.compile(r"([a-z][a-z0-9_.-]*):(.+)", re.DOTALL)
is_code_node = _CODE_NODE.fullmatch  # for many nodes, where `split_node` would be slow


@dataclass(frozen=True)
class System:
    """A way of writing values. `source` is its SAB, and is empty if it has no source."""

    name: str
    source: str
    title: str


SYSTEMS = {
    system.name: system
    for system in [
        System("icd9cm", "ICD9CM", "ICD-9-CM diagnoses"),
        System("icd9proc", "ICD9CM", "ICD-9-CM procedures"),
        System("icd10cm", "ICD10CM", "ICD-10-CM"),
        System("icd10pcs", "ICD10PCS", "ICD-10-PCS"),
        System("omop", OMOP, "OMOP concept ids"),
        System("prefix", "", "codes under their prefixes"),
        System("plain", "", "plain codes"),
        System("exact", "", "plain codes in their letter case"),
        System("cui", "", "concept identifiers"),
        System("text", "", "names"),
    ]
}


@cache
def system_named(name: str) -> System:
    """Return a built-in system, or else that of the source so named, loaded or not."""
    name = name.strip().lower()
    name = "cpt" if name == "cpt4" else name  # OMOP's name for what UMLS calls CPT
    return SYSTEMS.get(name.replace("-", "")) or System(name, name.upper(), name.upper())


def system_of(sab: str, code: str) -> str:
    """Name the system of an atom's code. ICD-9-CM has two, which the place of the dot tells."""
    return "icd9proc" if sab == "ICD9CM" and _PROCEDURE.match(code) else sab.lower()


def carries_code(sab: str, tty: str) -> bool:
    """Tell whether an atom of this term type stands for its code."""
    return tty in CODE_TYPES[sab] if sab in CODE_TYPES else tty not in OTHER_TYPES


def code_type(sab: str) -> str:
    """Name a term type that carries a source's codes."""
    return CODE_TYPES.get(sab, ("PT",))[0]


def code_node(system: str, code: str) -> str:
    return f"{system}:{code}"


def split_node(node: str) -> tuple[str, str] | None:
    """Return a code node's system and code, or None for a concept such as DOID:4."""
    match = _CODE_NODE.fullmatch(node)
    return (match[1], match[2]) if match else None


def omop_concept(concept_id: str) -> str:
    return f"{OMOP}:{concept_id}"


def omop_id(concept: str) -> str:
    return concept.removeprefix(f"{OMOP}:")


def root_of(sab: str) -> str:
    return f"SRC_V-{sab}"


def grouper_of(concept: str) -> str | None:
    """Name the grouper that has this concept, by the form of its identifier."""
    sab, underscore, _ = concept.removeprefix(root_of("")).partition("_")
    return sab if sab in GROUPERS and (underscore or sab != concept) else None
