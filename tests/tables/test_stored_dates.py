import pandas as pd
import pyreadstat
import pytest

import ontokit
from ontokit.tables import read_table, text_values

DAY = 22008  # 3 April 2020, counted from 1960
WRITERS = {"dta": pyreadstat.write_dta, "sav": pyreadstat.write_sav, "xpt": pyreadstat.write_xport}


@pytest.mark.parametrize(
    ("ending", "shown", "number", "text"),
    [
        *(("dta", shown, DAY, "2020-04-03") for shown in ("%tdnn/dd/CCYY", "%-tdDD_Mon", "%dCY")),
        ("dta", "%tcCCYY-NN-DD_HH:MM", DAY * 86_400_000 + 5e7, "2020-04-03"),
        ("dta", "%tdCCYY", -1, "1959-12-31"),
        ("dta", "%tw", 60 * 52 + 1, "2020-01-08"),
        ("dta", "%tm", 60 * 12 + 3, "2020-04"),
        ("dta", "%tq", 60 * 4 + 1, "2020-04-01"),
        ("dta", "%th", 60 * 2 + 1, "2020-07-01"),
        ("dta", "%ty", 2020, "2020"),
        ("dta", "%tcHH:MM_AM", 5e7, "50000000"),
        *(("xpt", f, DAY, "2020-04-03") for f in ("MONYY7", "WORDDATE18", "DATE11", "YYMMDDN8")),
        ("xpt", "DTMONYY7", DAY * 86_400 + 5e4, "2020-04-03"),
        ("xpt", "DAYSTAY", 12, "12"),
        ("sav", "MOYR8", 13_805_251_200, "2020-04-03"),
    ],
)
def test_a_format_of_dates_gives_dates(tmp_path, ending, shown, number, text):
    path = tmp_path / f"t.{ending}"
    frame = pd.DataFrame({"x": [float(number), None], "y": 1})
    WRITERS[ending](frame, path, variable_format={"x": shown})
    codes, texts = text_values(read_table(path)["x"])
    assert (codes.tolist(), texts) == ([0, -1], [text])


def test_a_model_that_learned_day_numbers_still_reads_them(tmp_path):
    frame = pd.DataFrame({"day": range(DAY, DAY + 40), "y": ["no"] * 20 + ["yes"] * 20})
    pyreadstat.write_dta(frame, tmp_path / "t.dta", variable_format={"day": "%tdnn/dd/CCYY"})
    for trained in (frame, tmp_path / "t.dta"):
        run = ontokit.learn(trained, target="y=yes", holdout=0)
        assert list(ontokit.predict(run, tmp_path / "t.dta")["prediction"]) == list(frame["y"])
