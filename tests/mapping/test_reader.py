import json
from dataclasses import replace

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from learner.errors import InputError
from ontokit.exports.sql.code_cells import normalise_sql
from ontokit.mapping import CodeReader, Entry, MappedConcept, Mapping, code_reader, map_cells
from ontokit.mapping.systems import normalise
from ontokit.mirror.codes import valid_codes
from ontokit.mirror.database import database_url, engine_for
from ontokit.predictor.code_lookup import lookup
from ontokit.tables import find_group, gather
from tests.mapping.columns import ZEROS_KEPT, ZEROS_LOST, faults, grouped, mapped, reader_of

COLUMNS = {
    "kept": ZEROS_KEPT,
    "lost": [*ZEROS_LOST, "4287", "junk"],
    "dotted": ["428.0", "38.9", "E81.40", "E849"],
    "floats": ["4280.0", "486.0"],
    "dotted floats": ["428.0", "486.0", "401.9", "250.01"],
    "filled": ["04019", "00486"],
    "two eras": ["4280", "I10", "E871"],
}
PROBES = [
    form
    for stem in ("389", "38.9", "38", "42", "4280", "428", "4111", "41.11", "8.45", "845", "66")
    for zeros in ("", "0", "00")
    for form in (zeros + stem, f"{zeros}{stem}.0")
] + ["E871", "E87.1", "I10", "V4581", "V45.81", "E849", "JUNK", "4287", "E81.40", "390-459.99"]


def spellings_of(reader, system, nodes):
    return set(lookup(reader, system, set(nodes)).members)


def test_a_saved_reader_reads_codes_that_it_never_saw(sample):
    saved = json.loads(json.dumps(reader_of(sample, ZEROS_KEPT).to_json()))
    reader = CodeReader.from_json(saved)
    assert reader.nodes("icd9cm", " 04111 ") == ("icd9cm:041.11",)
    assert reader.nodes("icd9cm", "4111") == reader.nodes("icd9cm", "411.1") == ("icd9cm:411.1",)
    assert not reader.placed("icd9cm", "4287")


def test_an_unplaced_value_is_never_the_code_that_it_looks_like(sample):
    reader = reader_of(sample, [*ZEROS_LOST, "311"])
    assert not reader.placed("icd9cm", "311")
    assert reader.nodes("icd9cm", "311") == ("icd9cm:311?",)


@pytest.mark.parametrize("column", COLUMNS)
@pytest.mark.parametrize("complete", [True, False])
def test_the_reader_agrees_with_the_mapping(sample, column, complete):
    reader = reader_of(sample, COLUMNS[column], complete=complete)
    for value, entry in mapped(sample, COLUMNS[column]).items():
        nodes = tuple(f"{target.system}:{target.code}" for target in entry.targets)
        assert reader.placed("icd9cm", value) == bool(nodes)
        assert not nodes or reader.nodes("icd9cm", value) == nodes


@pytest.mark.parametrize("column", COLUMNS)
def test_spellings_are_exactly_what_reads_to_the_nodes(sample, column):
    reader = reader_of(sample, COLUMNS[column])
    wanted = {node for probe in PROBES for node in reader.nodes("icd9cm", probe)}
    members = lookup(reader, "icd9cm", wanted).members
    assert set(PROBES) <= members.keys()
    assert all([*reader.nodes("icd9cm", spelling)] == members[spelling] for spelling in members)


def test_spellings_miss_no_number(sample):
    nodes = {f"icd9proc:{code}" for code in valid_codes(sample, "icd9proc") if code < "12"}
    numbers = {str(n).zfill(width) for n in range(1300) for width in (1, 2, 3, 4)}
    numbers |= {f"{text[:cut]}.{text[cut:]}" for text in numbers for cut in range(len(text))}
    for column in (["0744", "3893"], ["9", "3893"], ["7.44"], ["3893.0"], ["0966", "0863", "0741"]):
        reader = reader_of(sample, column, "icd9proc")
        expected = {text for text in numbers if nodes.intersection(reader.nodes("icd9proc", text))}
        assert spellings_of(reader, "icd9proc", nodes) & numbers == expected


def test_normalise_has_an_exact_twin_in_sql(db):
    engine = engine_for(database_url(db))
    mark = "?" if engine.dialect.name == "sqlite" else "%s"

    @given(
        st.text(" \t\r\n\u00a0'\"=-.,0189vVeEx%\\/", max_size=9),
        st.sampled_from(["icd9cm", "text"]),
    )
    def agree(raw, system):
        query = f"SELECT {normalise_sql(system, mark)}"
        assert connection.exec_driver_sql(query, (raw,)).scalar() == normalise(system, raw)

    with engine.connect() as connection:
        agree()
    engine.dispose()


def test_decisions_reach_the_reader(made_up):
    def decided(value, status, *targets):
        return Entry("dx", "icd9cm", value, 1, status, targets, decided="2030-01-01")

    earlier = Mapping(
        (
            decided("389", "approved", MappedConcept("icd9cm", "038.9", "CL1", "")),
            decided("4019", "approved", MappedConcept("icd9cm", "401.9", "CL6", "")),
            decided("odd", "approved", MappedConcept("", "", "CL12", "")),
            decided("4280", "rejected"),
        )
    )
    reader = reader_of(made_up, ["389-", "4019", "odd", "4280"], earlier=earlier)
    found = [reader.nodes("icd9cm", value) for value in ["389", "4019", "ODD", "4280"]]
    assert found == [("icd9cm:038.9",), ("CL6",), ("CL12",), ()]
    assert spellings_of(reader, "icd9cm", ["CL12"]) == {"ODD"}


def test_names_read_to_concepts(sample):
    reader = reader_of(sample, ["Emphysema/Asthma"], "text")
    entry = mapped(sample, ["Emphysema/Asthma"], "text")["Emphysema/Asthma"]
    assert reader.nodes("text", "emphysema/asthma") == tuple(t.cui for t in entry.targets)
    assert not reader.placed("text", "Gout")


def test_a_system_column_prepares_the_reader_for_both_eras(sample):
    table = pd.DataFrame({"dx": ["4280"], "era": ["9"]})
    group = find_group("dx", table, system_column="era")
    reader = code_reader(sample, map_cells(sample, group, gather(group, table)), group)
    assert reader.nodes("icd10cm", "E871") == ("icd10cm:E87.1",)


@pytest.mark.parametrize(
    ("training", "later", "warning"),
    [
        (ZEROS_KEPT, ZEROS_LOST, "leading zeros lost"),
        (ZEROS_KEPT, ["389"], "leading zeros may have been lost"),
        (ZEROS_KEPT, ["389.0", "4280.0"], "saved as floats"),
        (ZEROS_KEPT, ["I10", "E871"], "look like icd10cm"),
        (ZEROS_KEPT, ["428", "401.9"], "trailing zeros"),
        (ZEROS_LOST, ["0389", "389", "4111"], "leading zeros kept"),
        (ZEROS_LOST, ["389", "428.0"], "dotted"),
        (["428.0", "389"], ["389", "4280", "42"], "leading zeros lost"),
        (ZEROS_KEPT, ["4111"], None),
        (ZEROS_KEPT, ["428.0", "038.9"], None),
        (ZEROS_LOST, ["4280", "389"], None),
    ],
)
def test_a_file_written_unlike_the_training_file_is_found(sample, training, later, warning):
    doubts = faults(reader_of(sample, training), grouped(later)[1])
    assert warning in " ".join(doubts) if warning else doubts == []


def test_a_damaged_or_newer_reader_is_refused(sample):
    saved = replace(reader_of(sample, ZEROS_KEPT), settled={}).to_json()
    with pytest.raises(InputError, match="newer"):
        CodeReader.from_json(saved | {"format": 99})
    saved["codebooks"][0]["codes"] = saved["codebooks"][0]["codes"][:400]
    with pytest.raises(InputError, match="damaged"):
        CodeReader.from_json(saved)
