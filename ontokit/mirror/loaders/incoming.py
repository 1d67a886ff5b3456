"""What every reader hands to a load: batches of rows in the mirror's own columns."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import pyarrow as pa
from sqlalchemy import Table

from ontokit.mirror.store import Kind

UNKNOWN_RELEASE = "unknown"
GROUPING = ("classifies", "classified_as")  # the RELAs that tie a code to its CCS group
# RxNorm has no PAR rows. These RELAs, with their inverses, lead from a drug to its ingredients.
DRUG_RELATIONS = {
    "isa": "inverse_isa",
    "consists_of": "constitutes",
    "contains": "contained_in",
    "form_of": "has_form",
    "has_ingredient": "ingredient_of",
    "has_ingredients": "ingredients_of",
    "has_part": "part_of",
    "has_precise_ingredient": "precise_ingredient_of",
    "quantified_form_of": "has_quantified_form",
    "tradename_of": "has_tradename",
}


@dataclass(frozen=True)
class Incoming:
    """Streams of text columns, each read once, atoms first. An absent table is left out."""

    kind: Kind
    release: str
    batches: Mapping[Table, Iterable[pa.Table]]


def text_batch(columns: Iterable[str], rows: Iterable[Iterable[str]]) -> pa.Table:
    schema = pa.schema([(name, pa.string()) for name in columns])
    arrays = [pa.array(values, pa.string()) for values in zip(*rows, strict=True)]
    return pa.table(arrays, schema=schema) if arrays else schema.empty_table()


def text_columns(**columns: pa.Array | str) -> pa.Table:
    """Return a table of these columns. A string is repeated to the first column's length."""
    rows = len(next(iter(columns.values())))
    return pa.table(
        {
            name: pa.repeat(one, rows) if isinstance(one, str) else one
            for name, one in columns.items()
        }
    )
