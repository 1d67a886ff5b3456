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
    shared = own.filter(pc.is_in(own, theirs))

    def places(codes: Places, texts: pa.Array) -> Places:
        found = pc.index_in(texts, shared).fill_null(-1).to_numpy()
        return np.append(found, np.int32(-1)).take(codes)

    return places(own_codes, own), places(long_codes, theirs)


def report_unmatched(table: pd.DataFrame, long: pd.DataFrame, key: str) -> None:
    """Warn of rows that the join repeats or leaves out. Stop if it matches none."""
    own, theirs = shared_keys(table, long, key)
    if len(table) and own.max() < 0:
        raise InputError(
            f"No {key} of the data is in the long table. Check --key, and that both files write "
            "it alike (leading zeros too)."
        )
    found = own[own >= 0]
    if repeats := len(found) - np.count_nonzero(np.bincount(found)):
        log.warning(
            f"{repeats:,} of {len(own):,} rows repeat another's {key}, and so get all the same "
            "codes. If each stay has its own, give --key the column that names the stay."
        )
    if lonely := len(own) - len(found):
        log.warning(
            f"{lonely:,} of {len(own):,} rows have a {key} that the long table lacks, so they "
            "have no codes."
        )
    if unused := int((theirs < 0).sum()):
        log.warning(
            f"{unused:,} of {len(theirs):,} rows of the long table have a {key} that the data "
            "lacks, and are left out."
        )


def _keys(table: pd.DataFrame, key: str, origin: str) -> tuple[Places, pa.Array]:
    try:
        column = match_column(table, key)
    except InputError as error:
        raise InputError(f"The key is missing from {origin}. {error}") from error
    return key_values(table[column])
