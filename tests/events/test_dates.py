import re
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
        *(
            ([text], f"'{text}', which is not a date")
            for text in ["2009-02-30", "200811", "0001-01-01"]
        ),
        (["17970", "39886"], "day number of SAS, Stata or Excel"),
        (["25/03/2009", "2009-02-04"], "swapped the day and month"),
        (["09-03-14"], "four digits"),
        (["2009"], "not a date"),
    ],
)
def test_doubtful_dates_are_refused(texts, message):
    with pytest.raises(InputError, match=message):
        parse_dates(texts, None, "day", False)


@pytest.mark.parametrize("form", [None, "%m/%d/%y"])
def test_a_birth_needs_its_century(form):
    with pytest.raises(InputError, match=r"century of a birth open. Write it with four"):
        parse_dates(["05/05/40"], form, "born", True)


@pytest.mark.parametrize("form", ["%m/%d/%y", "%d/%m/%Y"])
@pytest.mark.parametrize("text", ["1943", "1943-01-01", "01/01/1943"])
def test_a_birth_may_be_written_otherwise_than_its_section_says(text, form):
    assert parse_dates([text], form, "born", True) == [date(1943, 1, 1)]


@pytest.mark.parametrize("text", ["14.03.09", "14MAR09", "14-Mar-09", "3/14/09", "2009-03"])
def test_the_advised_format_reads_the_date(text):
    with pytest.raises(InputError) as error:
        parse_dates([text], None, "day", False)
    form = re.search('date_format = "(.*?)"', str(error.value))[1]
    assert str(parse_dates([text], form, "day", False)[0]).startswith("2009-03")


@pytest.mark.parametrize("cell", ["99999999-08-17T07:12:55Z", "0001-01-01 00:00", '"Jan 1, 0001"'])
def test_the_advised_missing_value_is_no_date(build, cell):
    stays = f"id,day,dx\na,2009-03-01 10:00,4280\nb,{cell},486\n"
    with pytest.raises(InputError) as error:
        build(stays=stays)
    missing = re.search('missing = "(.*?)"', str(error.value))[1]
    assert list(build(stays=stays, source={"missing": missing}).table.patient) == ["a"]


@pytest.mark.parametrize(
    ("text", "form"), [("14OCT09:15:30:00", "%d%b%y:%H:%M:%S"), ("10/14/09 3:30 PM", "%m/%d/%y")]
)
def test_a_format_may_name_the_time_or_leave_it_out(build, text, form):
    table = build(stays=f"id,day,dx\na,{text},4280\n", source={"date_format": form}).table
    assert list(table.index_date.astype(str)) == ["2009-10-14"]
