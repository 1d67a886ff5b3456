"""Join a long table, with a code a row, to the table of patients."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from learner.errors import InputError
from learner.progress import log
from ontokit.tables.columns import match_column
from ontokit.tables.values import key_values

Places = NDArray[np.int32]


def shared_keys(table: pd.DataFrame, long: pd.DataFrame, key: str) -> tuple[Places, Places]:
    """Number the keys that both tables have, for each row of each. The other rows get -1."""
    own_codes, own = _keys(table, key, "the data")
    long_codes, theirs = _keys(long, key, "the long table")
    is_shared = pc.is_in(own, theirs)
    shared = own.filter(is_shared)
    if len(shared) < min(len(own), len(theirs)):
        _check_written_alike(
            own.filter(pc.invert(is_shared)),
            theirs.filter(pc.invert(pc.is_in(theirs, shared))),
            key,
        )

    def places(codes: Places, texts: pa.Array) -> Places:
        found = pc.index_in(texts, shared).fill_null(-1).to_numpy()
        return np.append(found, np.int32(-1)).take(codes)

    return places(own_codes, own), places(long_codes, theirs)


def report_unmatched(table: pd.DataFrame, long: pd.DataFrame, key: str) -> None:
    """Warn of rows that the join leaves out. Stop if it matches none."""
    own, theirs = shared_keys(table, long, key)
    if len(table) and own.max() < 0:
        raise InputError(
            f"No {key} of the data is in the long table. Check --key, and that both files write "
            "it alike (leading zeros too)."
        )
    if lonely := int((own < 0).sum()):
        log.warning(
            f"{lonely:,} of {len(own):,} rows have a {key} that the long table lacks, so they "
            "have no codes."
        )
    if unused := int((theirs < 0).sum()):
        log.warning(
            f"{unused:,} of {len(theirs):,} rows of the long table have a {key} that the data "
            "lacks, and are left out."
        )


def _check_written_alike(own: pa.Array, theirs: pa.Array, key: str) -> None:
    """Refuse keys that match nothing, but would without leading zeros or thousands marks."""
    places = pc.index_in(*(pc.replace_substring_regex(k, "^0+|[, ']", "") for k in (own, theirs)))
    if places.null_count < len(places):
        raise InputError(
            f"The data has the {key} {own.filter(places.is_valid())[0]}, and the long table "
            f"{theirs.take(places.drop_null())[0]}. One file has held it as a number: export that "
            f"again, with {key} as text."
        )


def _keys(table: pd.DataFrame, key: str, origin: str) -> tuple[Places, pa.Array]:
    try:
        column = match_column(table, key)
    except InputError as error:
        raise InputError(f"The key is missing from {origin}. {error}") from error
    return key_values(table[column])
