"""Export a mapping as SSSOM/TSV, the Simple Standard for Sharing Ontological Mappings."""

import json
import re
import uuid
from urllib.parse import quote

import pandas as pd

from learner.errors import InputError
from learner.progress import log
from ontokit.files import PathLike, scratch_folder, written_whole
from ontokit.mapping.curation.mapping_file import read_mapping
from ontokit.mapping.entries import Entry, MappedConcept, Mapping
from ontokit.mirror import system_named
from ontokit.tables import write_table

UNSPECIFIED_LICENSE = "https://w3id.org/sssom/license/unspecified"

_COLUMNS = [
    *("subject_id", "subject_label", "predicate_id", "object_id", "object_label"),
    *("mapping_justification", "author_label", "mapping_date", "comment"),
]
_PREFIXES = {
    "UMLS": "https://uts.nlm.nih.gov/uts/umls/concept/",
    "semapv": "https://w3id.org/semapv/vocab/",
    "skos": "http://www.w3.org/2004/02/skos/core#",
    "sssom": "https://w3id.org/sssom/",
    "local": "urn:ontokit:concept:",  # stand-ins, and concepts of a user's own table
    "value": "urn:ontokit:value:",
}
_UMLS = re.compile(r"CL?\d+")
_OBO = re.compile(r"([A-Za-z]\w*):(\w+)", re.ASCII)


def write_sssom(
    mapping: Mapping | PathLike, path: PathLike, *, license: str = UNSPECIFIED_LICENSE
) -> None:
    """Write the mapped, approved and rejected values as SSSOM/TSV. Leave out proposals."""
    if not isinstance(mapping, Mapping):
        mapping = read_mapping(mapping)
    prefixes = dict(_PREFIXES)
    rows = list(dict.fromkeys(row for entry in mapping.entries for row in _rows(entry, prefixes)))
    releases = ", ".join(f"{sab} {release}" for sab, release in sorted(mapping.sources.items()))
    metadata = {
        "mapping_set_id": uuid.uuid5(uuid.NAMESPACE_URL, json.dumps([releases, rows])).urn,
        "mapping_set_description": f"Values mapped to concepts of: {releases or 'not recorded'}.",
        "license": license,
        "mapping_tool": "ontokit",
    }
    # A JSON string is a YAML string too, whatever it holds.
    header = ["curie_map:", *(f"  {json.dumps(p)}: {json.dumps(u)}" for p, u in prefixes.items())]
    header += [f"{key}: {json.dumps(text)}" for key, text in metadata.items()]
    with written_whole(path) as scratch, scratch_folder() as folder:
        table = folder / "rows.tsv"
        write_table(pd.DataFrame(rows, columns=_COLUMNS), table)
        scratch.write_bytes("".join(f"#{line}\n" for line in header).encode() + table.read_bytes())
    if left := mapping.doubtful().values:
        log.info(f"Flagged or unmapped values are left out of {path}: {left:,}.")


def _rows(entry: Entry, prefixes: dict[str, str]) -> list[tuple[str, ...]]:
    if entry.is_doubtful:
        return []
    if not all(target.name for target in entry.targets):
        raise InputError(
            f"The edit of {entry.value!r} has not been checked against a mirror. "
            "Run ontokit map into the same file, then export it."
        )
    how = "semapv:ManualMappingCuration" if entry.is_curated else "semapv:LexicalMatching"
    day = re.match(r"\d{4}-\d\d-\d\d", entry.decided)
    about = how, _line(entry.curator), day[0] if day else "", _line(entry.comment)
    value = f"value:{_quoted(entry.system)}/{_quoted(entry.value)}", _line(entry.value)
    if entry.status == "rejected":
        return [(*value, "skos:exactMatch", "sssom:NoTermFound", "", *about)]
    rows: list[tuple[str, ...]] = []
    for target in (target for target in entry.targets if target.cui):
        concept = _concept_id(target.cui, prefixes), _line(target.name)
        if target.code and entry.system != "text":
            rows.append((_code_id(target, prefixes), value[1], "skos:exactMatch", *concept, *about))
        else:
            rows.append((*value, _predicate(entry), *concept, *about))
    return rows


def _predicate(entry: Entry) -> str:
    if len(entry.targets) > 1:
        return "skos:narrowMatch"
    return "skos:closeMatch" if entry.is_curated else "skos:exactMatch"


def _code_id(target: MappedConcept, prefixes: dict[str, str]) -> str:
    if _OBO.fullmatch(target.code):
        return _concept_id(target.code, prefixes)
    source = system_named(target.system).source
    prefix = re.sub(r"[^\w.-]", "_", source)
    prefixes.setdefault(prefix, f"http://purl.bioontology.org/ontology/{_quoted(source)}/")
    return f"{prefix}:{_quoted(target.code)}"


def _concept_id(cui: str, prefixes: dict[str, str]) -> str:
    if match := _OBO.fullmatch(cui):
        prefixes.setdefault(match[1], f"http://purl.obolibrary.org/obo/{match[1]}_")
        return cui
    return f"UMLS:{cui}" if _UMLS.fullmatch(cui) else f"local:{_quoted(cui)}"


def _quoted(text: str) -> str:
    return quote(text, safe="")


def _line(text: str) -> str:
    return " ".join(text.split())
