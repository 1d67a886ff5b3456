from datetime import date

import pytest

from learner.errors import InputError
from ontokit.events.reading.dates import parse_dates
from ontokit.tables.dates import EPOCH, date_order, parse_date

WRITTEN = "2009-03-14 2009/3/14 20090314 20090314.0 14MAR2009 14-Mar-2009 14.03.2009 3/14/2009"


@pytest.mark.parametrize(
    "text", [*WRITTEN.split(), "March 14, 2009", "Mar-14-2009", "14 Mar. 2009"]
)
def test_a_date_with_one_reading_is_read(text):
    assert parse_dates([text, "", "NA"], None, "day", False) == [date(2009, 3, 14), None, None]
    assert parse_date(text, date_order([text])) == (date(2009, 3, 14) - EPOCH).days


def test_one_clear_date_or_a_format_settles_the_order():
    assert parse_dates(["01/02/2009", "13/02/2009"], None, "day", False)[0] == date(2009, 2, 1)
    assert parse_dates(["01/02/09"], "%m/%d/%y", "day", False) == [date(2009, 1, 2)]


def test_a_year_alone_serves_for_a_birth():
    assert parse_dates(["1943"], None, "born", True) == [date(1943, 1, 1)]


@pytest.mark.parametrize(
    ("texts", "message"),
    [
        (["01/02/2009", "03/03/2009"], "ambiguous: '01/02/2009'.*%d/%m/%Y"),
        (
            ["13/02/2009", "02/13/2009"],
            "day is first in '13/02/2009' and the month first in '02/13",
        ),
        *(([text], f"'{text}', which is not a date") for text in ["2009-02-30", "200811", "39886"]),
        (["09-03-14"], "four digits"),
        (["2009"], "not a date"),
    ],
)
def test_doubtful_dates_are_refused(texts, message):
    with pytest.raises(InputError, match=message):
        parse_dates(texts, None, "day", False)


def test_a_birth_needs_its_century():
    with pytest.raises(InputError, match="century"):
        parse_dates(["05/05/40"], "%m/%d/%y", "born", True)


@pytest.mark.parametrize(
    ("text", "form"), [("14OCT09:15:30:00", "%d%b%y:%H:%M:%S"), ("10/14/09 3:30 PM", "%m/%d/%y")]
)
def test_a_format_may_name_the_time_or_leave_it_out(build, text, form):
    table = build(stays=f"id,day,dx\na,{text},4280\n", source={"date_format": form}).table
    assert list(table.index_date.astype(str)) == ["2009-10-14"]
