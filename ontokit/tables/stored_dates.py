"""Dates that SAS, Stata and SPSS store as numbers, and mark only by a display format."""

import re

import numpy as np
import pandas as pd

_SAS_DAYS = (
    r"DATE|DAY|DOWNAME|JULDAY|JULIAN|MONNAME|MONTH|MONYY|QTRR?|YEAR|YYMON|MINGUO|NENGO|H(EB)?DATE"
    r"|(DDMMYY|MMDDYY|YYMMDD|MMYY|YYMM|YYQR?)[BCDNPS]?|(WEEK|WORD)DAT[EX]|WEEKDAY|(YY)?WEEK[UVW]"
    r"|PDJUL[GI]|([BE]|IS|ND)8601DA|NLDATE[A-Z]*|[A-Z]{3}DF(DD|DE|DN|DWN|MN|MY|WDX|WKX)"
)
_SAS_SECONDS = (
    r"DATETIME|DATEAMPM|MDYAMPM|DT(DATE|MONYY|WKDATX|YEAR|YYQC)|([BE]|IS|ND)8601(D[NTXZ]|LX)"
    r"|NLDATM[A-Z]*|[A-Z]{3}DFDT"
)
_SAS = {rf"(?i)({_SAS_DAYS})[\d.]*": "day", rf"(?i)({_SAS_SECONDS})[\d.]*": "second"}
_SPSS = {r"([AEJS]?DATE|MOYR|QYR|WKYR|DATETIME|YMDHMS)[\d.]*": "second"}
_STATA = {
    "%-?t?d.*": "day",
    "%-?t[cC].*": "millisecond",
    "%-?tw.*": "week",
    "%-?tm.*": "month",
    "%-?tq.*": "quarter",
    "%-?th.*": "half",
}
_FORMATS = {"read_dta": _STATA, "read_sav": _SPSS, "read_por": _SPSS}
_IN_A_DAY = {"day": 1, "second": 86_400, "millisecond": 86_400_000}
_IN_A_YEAR = {"week": 52, "month": 12, "quarter": 4, "half": 2}


def as_dates(numbers: pd.Series, shown: str, reader: str) -> pd.Series:
    """Return a column as days if its format is one of dates, and otherwise as it is.

    A week, quarter or half-year gives its first day, and a month a text such as 2020-04.
    """
    formats = _FORMATS.get(reader, _SAS)
    unit = next((unit for pattern, unit in formats.items() if re.fullmatch(pattern, shown)), None)
    if unit is None or numbers.dtype.kind not in "iuf":
        return numbers
    counts = numbers.to_numpy(np.float64)
    if unit in _IN_A_DAY:
        days = counts // _IN_A_DAY[unit]
        if unit != "day" and not np.nan_to_num(days).any():  # times of day
            return numbers
        start = np.datetime64("1582-10-14" if formats is _SPSS else "1960-01-01")
        return pd.Series(start + days.astype("m8[D]"), numbers.index)
    years, part = np.divmod(np.floor(counts), _IN_A_YEAR[unit])
    months = 12 * years + (0 if unit == "week" else part * 12 // _IN_A_YEAR[unit])
    first = np.datetime64("1960-01") + months.astype("m8[M]")
    if unit == "month":
        return pd.Series(first.astype(str), numbers.index).where(numbers.notna(), "")
    return pd.Series(first + (7 * part * (unit == "week")).astype("m8[D]"), numbers.index)
