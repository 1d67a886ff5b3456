"""The SQL twin of `ontokit.tables.dates`. The three databases share no date functions."""

from string import ascii_lowercase

from ontokit.exports.sql.numbers import DIGITS, Added, case, double, is_unknown
from ontokit.tables.dates import MONTHS


def date_columns(cell: str, order: str) -> Added:
    """Return the columns that cut a text into three runs of digits, and make a date of them."""
    bare, added = f"{cell}_bare", Added()
    rest = bare
    for place in (1, 2, 3):
        start = f"LTRIM({rest}, '{ascii_lowercase}-/., ')"
        rest = f"LTRIM({start}, '{DIGITS}')"
        run = f"SUBSTR({start}, 1, LENGTH({start}) - LENGTH({rest}))"
        added += [("_parts", f"run{place}", run), ("_parts", f"rest{place}", rest)]
    runs, month = [f"{cell}_run{place}" for place in "123"], f"{cell}_month"
    compact = [f"SUBSTR({runs[0]}, {span})" for span in ("1, 4", "5, 2", "7, 2")]
    century = f"SUBSTR({runs[0]}, 1, 2) IN ('18', '19', '20', '21')"
    if order == "ym":
        forms = {f"{century} AND LENGTH({bare}) = 7": [*runs[:2], "'1'", f"{cell}_rest2"]}
    else:
        forms = {
            f"{month} IS NOT NULL": [runs[1], month, runs[0], f"{cell}_rest2"],
            f"LENGTH({runs[0]}) = 8 AND {century}": [*compact, f"{cell}_rest1"],
            f"LENGTH({runs[0]}) = 4": [*runs, f"{cell}_rest3"],
            "1 = 1": [*(runs[order.index(part)] for part in "ymd"), f"{cell}_rest3"],
        }
    y, m, d, time = (f"{cell}_{part}" for part in ("y", "m", "d", "time"))
    for place, part in enumerate(("y", "m", "d", "time")):
        added.append(("_marks", part, case(*((test, form[place]) for test, form in forms.items()))))
    whole = f"LENGTH({y}) = 4 AND LENGTH({m}) IN (1, 2) AND LENGTH({d}) IN (1, 2)"
    sound = f"{whole} AND ({time} IN ('', '.0') OR {time} LIKE '%:__%')"
    added += [("_digits", f"{p}n", case((sound, f"CAST({cell}_{p} AS INTEGER)"))) for p in "ymd"]
    named = ((f"{bare} LIKE '%{name}%'", f"'{place}'") for place, name in enumerate(MONTHS, 1))
    return [
        ("_bare", "bare", case((is_unknown(cell), "NULL"), otherwise=f"LOWER({cell})")),
        ("_parts", "month", case(*named)),
        *added,
        ("_rows", "number", _days(f"{y}n", f"{m}n", f"{d}n")),
    ]


def _days(y: str, m: str, d: str) -> str:
    """Return SQL for the days since 1970. Years begin with March, so a leap day comes last."""

    def quotient(value: str, divisor: int) -> str:  # DuckDB's / does not round down
        return f"({value} - {value} % {divisor}) / {divisor}"

    year = f"({y} - CASE WHEN {m} < 3 THEN 1 ELSE 0 END)"
    leap_days = f"{quotient(year, 4)} - {quotient(year, 100)} + {quotient(year, 400)}"
    months = quotient(f"(153 * (({m} + 9) % 12) + 2)", 5)
    last = case(
        (f"{m} = 2 AND {y} % 4 = 0 AND ({y} % 100 > 0 OR {y} % 400 = 0)", "29"),
        (f"{m} = 2", "28"),
        (f"{m} IN (4, 6, 9, 11)", "30"),
        (f"{m} BETWEEN 1 AND 12", "31"),
    )
    days = f"365 * {year} + {leap_days} + {months} + {d} - 719469"
    return case((f"{y} > 0 AND {d} BETWEEN 1 AND {last}", double(days)))
