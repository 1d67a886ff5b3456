"""SAS, Stata and SPSS files, read by ReadStat."""

import io
import re
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from learner.errors import InputError
from learner.progress import log
from ontokit.tables.columns import ColumnNames, has_column, match_columns
from ontokit.tables.missing import emptied, is_missing
from ontokit.tables.stored_dates import as_dates
from ontokit.tables.text import checked_encoding, encoding_of, ending, not_text, read_bytes
from ontokit.tables.values import cell_text

STATISTICAL = {
    ".sas7bdat": "read_sas7bdat",
    ".xpt": "read_xport",
    ".xport": "read_xport",
    ".dta": "read_dta",
    ".sav": "read_sav",
    ".zsav": "read_sav",
    ".por": "read_por",
}
_MEMBER = re.compile(
    rb"HEADER RECORD\*{7}MEMB(?:ER|V8) +HEADER RECORD.{119}SAS +(\S{1,32}?) *SASDATA", re.DOTALL
)
_UNKNOWN_LABEL = re.compile(
    r"(?i)refus|missing|unknown|blank|n.?t know|no answer|not (stated|asked|ascert|applic|avail)"
)
_UNICODE_STATA = re.compile(rb"<stata_dta><header><release>(?!117)")


def read_statistical(
    path: Path,
    encoding: str | None,
    codes: ColumnNames | None,
    missing: tuple[str, ...],
    numbers: Collection[str],
) -> pd.DataFrame:
    """Return the table, with labels in place of labelled values, except in columns of `codes`.

    A column with a format of dates gives dates, unless it is one of `numbers`.
    """
    name = STATISTICAL[ending(path)]
    frame, about = _read(path, name, encoding)
    stored = _code_columns(frame, codes)
    for column, kind in about.readstat_variable_types.items():
        if column not in numbers:  # ReadStat knows only the commonest formats
            frame[column] = as_dates(
                frame[column], about.original_variable_types[column] or "", name
            )
        if kind == "float" and frame[column].dtype.kind == "f":
            frame[column] = frame[column].astype("float32")
        if labels := about.variable_value_labels.get(column):
            named = [cell_text(value) for value in labels if is_missing(labels[value], missing)]
            cells = emptied(frame[column], (*missing, *named))
            frame[column] = _labelled(cells, labels, column in stored, column in numbers)
    return frame


def _read(path: Path, name: str, encoding: str | None) -> tuple[pd.DataFrame, Any]:
    """Return the table and its metadata, from the reader of pyreadstat that has this name."""
    import pyreadstat

    data = read_bytes(path)
    if name == "read_xport":
        _check_transport(data, path)

    def read(encoding: str | None) -> tuple[pd.DataFrame, Any]:
        # ReadStat knows each encoding by iconv's name.
        known = (
            {"encoding": encoding.replace("_", "-").replace("latin-", "latin")} if encoding else {}
        )
        try:
            frame, about = getattr(pyreadstat, name)(io.BytesIO(data), **known)
        except (UnicodeError, pyreadstat.ReadstatError) as error:
            if isinstance(error, UnicodeError) or re.search("encoding|character set", str(error)):
                raise not_text(path, encoding or "what the file says") from error
            raise
        return frame, about

    undeclared = name == "read_xport" or (name == "read_dta" and not _UNICODE_STATA.match(data))
    if checked_encoding(encoding) or not undeclared:
        frame, about = read(encoding)
    else:  # Latin-1 gives each byte back, so the texts can be judged apart from the numbers
        frame, about = read("iso-8859-1")
        if sample := _non_ascii_texts(frame, about.variable_value_labels):
            frame, about = read(encoding_of(sample.encode("latin-1"), path))
    return frame, about


def _check_transport(data: bytes, path: Path) -> None:
    """Refuse CPORT, and a second data set, which ReadStat would read as rows of the first."""
    if data.startswith(b"**COMPRESSED**"):
        raise InputError(f"{path} is a SAS CPORT file, which only SAS reads. Save it as .sas7bdat.")
    if len(names := [name.decode(errors="replace") for name in _MEMBER.findall(data)]) > 1:
        raise InputError(
            f"{path} holds {len(names)} data sets: {', '.join(names)}. Save each in its own file."
        )


def _non_ascii_texts(frame: pd.DataFrame, labels: Mapping[str, Mapping[object, str]]) -> str:
    texts = [*frame, *(label for each in labels.values() for label in each.values())]
    texts += [
        text for _, cells in frame.items() if cells.dtype.kind == "O" for text in cells.unique()
    ]
    return "".join(f"{text}\n" for text in texts if isinstance(text, str) and not text.isascii())


def _code_columns(frame: pd.DataFrame, codes: ColumnNames | None) -> set[str]:
    """Return the columns that patterns such as dx*:icd9cm name. A column of names has labels."""
    patterns = [codes] if isinstance(codes, str) else codes or ()
    wanted = (
        re.sub(r":(?!text$)[\w.-]+$", "", pattern, flags=re.IGNORECASE) for pattern in patterns
    )
    return {
        name for each in wanted if has_column(frame, each) for name in match_columns(frame, each)
    }


def _labelled(
    cells: pd.Series, labels: Mapping[Any, str], stored: bool, numeric: bool
) -> pd.Series:
    present = set(cells.dropna().unique().tolist())
    labelled = sorted(present & labels.keys())
    is_encoded = labels.keys() == set(range(1, len(labels) + 1)) and present <= labels.keys()
    if stored and not is_encoded:  # Stata's encode stores 1, 2, 3 and puts the codes in the labels
        return cells
    are_few = len(labelled) * 2 < len(present)
    # As a word among numbers, a label such as Refused stops a study that uses the column.
    shown = {v: labels[v] for v in labelled if not are_few or _UNKNOWN_LABEL.search(labels[v])}
    if not are_few or (shown and not numeric):
        return cells.map({value: shown.get(value) or cell_text(value) for value in present})
    if labelled:
        named = ", ".join(f"{cell_text(value)} ({labels[value]})" for value in labelled[:6])
        log.warning(
            f"{cells.name} is read without its few labels: {named}. Name in --missing any value "
            "that means unknown."
        )
    return cells
