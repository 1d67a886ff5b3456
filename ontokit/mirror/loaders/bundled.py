"""The vocabularies that come with ontokit: the sample, and ICD-10-PCS."""

import gzip
from functools import cache
from pathlib import Path
from typing import IO, cast

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from ontokit.mirror.loaders.incoming import Incoming, text_columns
from ontokit.mirror.loaders.rrf import read_rrf
from ontokit.mirror.schema import atoms, links
from ontokit.mirror.store import Kind
from ontokit.mirror.systems import carries_code, system_named, system_of
from ontokit.resources import UMLS_SAMPLE

PCS = "ICD10PCS"
PCS_RELEASE = "2027"


def sample_folder() -> Path:
    return UMLS_SAMPLE


def read_pcs() -> Incoming:
    """Read ICD-10-PCS. Each code or heading lies under the one that lacks its last character."""
    table = _pcs()
    codes, length = table["code"], pc.utf8_length(table["code"])

    def concepts(codes: pa.Array) -> pa.Array:
        return pc.binary_join_element_wise(PCS, codes, "_")

    own = concepts(codes)
    terms = text_columns(
        cui=own,
        aui=own,
        lat="ENG",
        sab=PCS,
        tty=pc.if_else(pc.equal(length, 7), "PT", "HT"),
        code=codes,
        str=table["title"],
        suppress=table["suppress"],
    )
    below = codes.filter(pc.greater(length, 1))
    child, parent = concepts(below), concepts(pc.utf8_slice_codeunits(below, 0, -1))
    tree = text_columns(cui1=child, aui1=child, rel="PAR", cui2=parent, aui2=parent, sab=PCS)
    return Incoming(Kind.BUNDLED, PCS_RELEASE, {atoms: [terms], links: [tree]})


def _pcs() -> pa.Table:
    texts = csv.ConvertOptions(column_types=dict.fromkeys(["code", "title"], pa.string()))
    return csv.read_csv(sample_folder() / "icd10pcs.csv.gz", convert_options=texts)


@cache
def bundled_titles(system: str) -> dict[str, str]:
    """Return the title of each code of an ICD system, with no need for a mirror."""
    sab = system_named(system).source
    if sab == PCS:
        table = _pcs()
        return dict(zip(table["code"].to_pylist(), table["title"].to_pylist(), strict=True))
    with gzip.open(sample_folder() / "MRCONSO.RRF.gz") as stream:
        table = pa.concat_tables(read_rrf(cast(IO[bytes], stream), atoms, "the sample"))
    own = table.filter(pc.equal(table["sab"], sab)).select(["code", "tty", "str"]).to_pydict()
    return {
        code: title
        for code, tty, title in zip(*own.values(), strict=True)
        if carries_code(sab, tty) and system_of(sab, code) == system
    }
