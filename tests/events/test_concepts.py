from datetime import date

import pytest

from learner.errors import InputError

CODES = ["4280", "42822", "0389", "41001", "412", "41401", "4019"]
ERAS = "id,day,dx,icd\na,2009-03-01,4280,9\na,2009-06-01,I509,10\na,2009-06-02,V4501,10\n"


@pytest.fixture
def under(build):
    def run(has, codes=CODES, system="icd9cm"):
        stays = "id,day,dx\n" + "".join(f"a,2009-03-01,{code}\n" for code in codes)
        result = build(stays=stays, source={"codes": f"dx:{system}"}, history={"dx": {"has": has}})
        return result.table["dx"][0]

    return run


@pytest.mark.parametrize(
    ("has", "expected"),
    [
        (428, "4280;42822"),
        ("4280", "4280"),
        ("38.9 or icd9cm:401", "0389;4019"),
        ("410-414", "41001;412;41401"),
        ("410-412", "41001;412"),
        ("ccs:108", "4280;42822"),
    ],
)
def test_has_takes_codes_ranges_and_groups(under, has, expected):
    assert under(has) == expected


def test_codes_are_repaired_as_in_map_and_written_as_they_were(under):
    assert under("038", ["38.9", "428.0", "38.42", "401.9"]) == "38.42;38.9"


def test_cells_that_list_codes_are_split(under):
    assert under("428", ["4280;4019", "42822"]) == "4280;42822"


def test_codes_of_any_other_system_need_nothing_loaded(under):
    codes = ["C03CA01", "C07AB02", "C09AA05"]
    assert under("C03", codes, "prefix") == "C03CA01"
    assert under("C03-C07", codes, "prefix") == "C03CA01;C07AB02"
    assert under("inpatient", ["inpatient", "office"], "plain") == "inpatient"


@pytest.mark.parametrize("has", ["4289999", "414-410", "x' OR true --"])
def test_a_term_that_names_nothing_is_refused(under, has):
    with pytest.raises(InputError, match=r"In has: .*(names no code|is empty)"):
        under(has)


@pytest.mark.parametrize("source", [{"system_column": "icd"}, {"icd10_from": date(2009, 6, 1)}])
def test_codes_of_two_eras_each_name_their_system(build, source):
    result = build(stays=ERAS, source=source, index={"has": "428, I50", "pick": "all"})
    assert list(result.table["dx"]) == ["icd9cm:4280", "icd10cm:I509;icd9cm:4280"]


def test_naming_one_era_of_two_is_refused_even_if_the_other_need_not_match(build):
    eras = {"stays": ERAS, "source": {"system_column": "icd"}}
    with pytest.raises(InputError, match="hold icd10cm codes too"):
        build(**eras, index={"has": "428.0"})
    assert len(build(**eras, index={"has": "428.0 or I11.0"}).table) == 1
    assert len(build(**eras, index={"has": "428.0"}, accept="one_era").table) == 1


def test_the_advice_for_two_eras_in_one_column_works(build):
    changes = {"stays": ERAS, "index": {"has": "ccs:108", "pick": "all"}}
    with pytest.raises(InputError, match=r"icd9cm codes, such as 4280.*icd10_from"):
        build(**changes, source={"codes": "dx:icd10cm"})
    assert len(build(**changes, source={"icd10_from": date(2009, 6, 1)}).table) == 2


@pytest.mark.parametrize(
    ("system", "has"), [("plain", "x9Ab."), ("prefix", "x9A"), ("prefix", "x9A-x9B")]
)
def test_codes_that_differ_only_in_case_need_a_decision(build, system, has):
    def history(**keys):
        stays = "id,day,dx\na,2009-03-01,x9Ab.\na,2009-03-01,X9ab.\n"
        source = {"codes": f"dx:{system}", **keys}
        return build(stays=stays, source=source, history={"dx": {"has": has}}).table.dx[0]

    with pytest.raises(InputError, match="case_sensitive"):
        history()
    assert history(case_sensitive=True) == "x9Ab."
    assert history(case_sensitive=False) == "X9ab.;x9Ab."


def test_case_does_not_count_in_words(under):
    assert under("inpatient", ["Inpatient", "Office"], "plain") == "Inpatient"


def test_a_code_of_both_eras_must_name_its_system(build):
    with pytest.raises(InputError, match=r"icd9cm:V45.*icd10cm:V45|icd10cm:V45.*icd9cm:V45"):
        build(stays=ERAS, source={"system_column": "icd"}, index={"has": "V45"})
