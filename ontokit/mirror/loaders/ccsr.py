"""Read AHRQ's CCSR for ICD-10-CM: its zip, its CSV or its reference workbook."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import pyarrow as pa

from learner.errors import InputError
from ontokit.mirror.groupers import CCSR
from ontokit.mirror.loaders.archive import File, files_in, intact, reading
from ontokit.mirror.loaders.incoming import UNKNOWN_RELEASE, Incoming, text_columns
from ontokit.mirror.loaders.ontology import OntologyRows
from ontokit.mirror.schema import links
from ontokit.mirror.store import Kind
from ontokit.mirror.systems import code_node, root_of

_CODE_HEADING = "ICD-10-CM CODE"
_CATEGORY_HEADING = re.compile(r"CCSR CATEGORY( \d)?")  # and not the defaults
_CATEGORY = re.compile(r"[A-Z]{3}\d{3}")
_CODE = re.compile(r"[A-Z][0-9A-Z]{2,6}")
_VERSION = re.compile(r"(?i)v(20\d\d)[-_.](\d)")
_BODY_SYSTEMS = {
    "BLD": "Diseases of the blood and blood-forming organs and certain disorders involving the "
    "immune mechanism",
    "CIR": "Diseases of the circulatory system",
    "DEN": "Dental diseases",
    "DIG": "Diseases of the digestive system",
    "EAR": "Diseases of the ear and mastoid process",
    "END": "Endocrine, nutritional and metabolic diseases",
    "EXT": "External causes of morbidity",
    "EYE": "Diseases of the eye and adnexa",
    "FAC": "Factors influencing health status and contact with health services",
    "GEN": "Diseases of the genitourinary system",
    "INF": "Certain infectious and parasitic diseases",
    "INJ": "Injury, poisoning and certain other consequences of external causes",
    "MAL": "Congenital malformations, deformations and chromosomal abnormalities",
    "MBD": "Mental, behavioral and neurodevelopmental disorders",
    "MUS": "Diseases of the musculoskeletal system and connective tissue",
    "NEO": "Neoplasms",
    "NVS": "Diseases of the nervous system",
    "PNL": "Certain conditions originating in the perinatal period",
    "PRG": "Pregnancy, childbirth and the puerperium",
    "RSP": "Diseases of the respiratory system",
    "SKN": "Diseases of the skin and subcutaneous tissue",
    "SYM": "Symptoms, signs and abnormal clinical and laboratory findings, not elsewhere "
    "classified",
}

Pair = tuple[str, str, str]  # a dotless code, a category and its title


def read_ccsr(path: Path) -> Incoming | None:
    """Return the categories and their codes, or None if the path holds no file of CCSR."""
    if path.is_dir() or path.suffix.lower() == ".zip":
        with files_in(path) as files:
            own = [file for file in files if file.path.name.upper().startswith("DXCCSR")]
            if len({v for file in own for v in _VERSION.findall(file.path.name)}) > 1:
                raise InputError(f"{path} holds several versions of CCSR. Name one's file.")
            own.sort(key=lambda file: not file.table_name("csv"))  # it is quicker to read
            found = next(filter(None, map(_read, own)), None)
    else:
        found = _read(File(path, path.stat().st_size, lambda: path.open("rb")))
    if found is None and path.name.upper().startswith("DXCCSR"):
        raise InputError(f"{path} is not laid out as AHRQ's CCSR. Load it as it was downloaded.")
    return found


def _read(file: File) -> Incoming | None:
    if file.table_name("csv"):
        with reading(file) as (stream, _):
            text = io.TextIOWrapper(stream, "utf-8-sig", errors="replace", newline="")
            pairs = list(_pairs(csv.reader(text), file.path))
    elif file.table_name("xlsx"):
        from openpyxl import load_workbook

        with intact(file.path), file.open() as raw:
            book = load_workbook(io.BytesIO(raw.read()), read_only=True)
            pairs = [p for sheet in book for p in _pairs(sheet.values, file.path)]
    else:
        return None
    version = _VERSION.search(file.path.name)
    release = f"v{version[1]}.{version[2]}" if version else UNKNOWN_RELEASE
    return _incoming(pairs, release) if pairs else None


def _pairs(table: Iterable[Sequence[object]], path: Path) -> Iterator[Pair]:
    """Yield the pairs: one from each row of the workbook, and up to six from one of the CSV."""
    rows = enumerate(([str(cell or "").strip(" '") for cell in row] for row in table), start=1)
    for number, row in rows:
        header = [cell.upper() for cell in row]
        if header[:1] == [_CODE_HEADING]:
            break
        if number > 3:
            return
    else:
        return
    places = [place for place, name in enumerate(header) if _CATEGORY_HEADING.fullmatch(name)]
    for number, row in rows if places else ():
        if not any(row):
            continue
        whole = len(row) > places[-1] + 1 and _CODE.fullmatch(row[0])
        found = [(row[0], row[at], row[at + 1]) for at in places if whole and row[at]]
        if not (found and all(_CATEGORY.fullmatch(category) for _, category, _ in found)):
            raise InputError(f"Row {number:,} of {path} is damaged. Download the file again.")
        yield from found


def _incoming(pairs: list[Pair], release: str) -> Incoming:
    tree = OntologyRows(CCSR)
    tree.add_concept(root_of(CCSR), ["Clinical Classifications Software Refined"])
    for category, title in {category: title for _, category, title in pairs}.items():
        system = category[:3]
        tree.add_concept(f"{CCSR}_{system}", [_BODY_SYSTEMS.get(system, system)])
        tree.add_concept(f"{CCSR}_{category}", [title])
        tree.add_link(f"{CCSR}_{system}", root_of(CCSR))
        tree.add_link(f"{CCSR}_{category}", f"{CCSR}_{system}")
    incoming = tree.incoming(Kind.TABLE, release)
    codes, groups = zip(*sorted({pair[:2] for pair in pairs}), strict=True)
    members = text_columns(
        cui1=pa.array(code_node("icd10cm", code) for code in codes),
        aui1="",
        rel="RO",  # RQ rows are rebuilt from cross-references at every load
        cui2=pa.array(f"{CCSR}_{group}" for group in groups),
        aui2="",
        rela="classifies",
        sab=CCSR,
        suppress="N",
    )
    return replace(
        incoming, batches={**incoming.batches, links: [*incoming.batches[links], members]}
    )
