import shutil
import subprocess
from zipfile import ZipFile

import openpyxl
import pytest
from openpyxl.comments import Comment

from learner.errors import InputError
from ontokit.mapping import map_codes, read_mapping
from tests.mapping.columns import codes, copy_of, edit

VALUES = ["0389", "4280", "4019", "=junk", "486", "25000"]


@pytest.fixture(scope="module")
def mirror(sample, tmp_path_factory):
    return copy_of(sample, tmp_path_factory.mktemp("mirror"))


@pytest.fixture
def map_into(mirror, tmp_path):
    def run(name, values):
        (tmp_path / "stays.csv").write_text("\n".join(["dx", *values]))
        map_codes(tmp_path / "stays.csv", db=mirror, output=tmp_path / name)
        return tmp_path / name

    return run


@pytest.fixture
def path(map_into):
    """A mapping behind a larger sheet, with a title, notes, a formula and a typed decision."""
    path = map_into("mapping.xlsx", VALUES)
    book = openpyxl.load_workbook(path)
    sheet = book["Sheet1"]
    sheet.insert_rows(1, 2)
    sheet["A1"], sheet["Q3"], sheet["A12"] = "Codes of the study", "twice", "Checked on Monday"
    row = {cell.value: cell.row for cell in sheet["A"]}
    sheet.cell(row["4280"], 1).comment = Comment("Ask the coder", "curator")
    sheet.cell(row["486"], 1).comment = Comment("Gone next year", "curator")
    sheet.cell(row["4019"], 17, "=1+1")
    sheet.cell(row["4019"], 19, "a note with no heading")
    sheet.cell(row["'=junk"], 3, 724.3)
    data = book.create_sheet("Data", 0)
    for number in range(100):
        data.append([number] * 20)
    book.save(path)
    return path


def annotations(path):
    sheet = openpyxl.load_workbook(path)["Sheet1"]
    notes = {row[0].value: row[0].comment.text for row in sheet.rows if row[0].comment}
    return notes, {row[0].value: (row[16].value, row[18].value) for row in sheet.rows}


def parts(path):
    with ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def test_mapping_into_a_workbook_changes_only_the_mappings_cells(map_into, path):
    with ZipFile(path, "a") as archive:
        archive.writestr("xl/media/image1.png", b"a part that openpyxl would drop")
    before, (notes, beside) = parts(path), annotations(path)
    map_into(path.name, ["4019", "0389", "4280", "=junk", "7243", "V4581", "V4581"])
    after = parts(path)
    assert [name for name in before if before[name] != after[name]] == ["xl/worksheets/sheet2.xml"]
    del beside["25000"]  # which left the data, and has no note
    assert annotations(path)[0] == notes
    assert annotations(path)[1].items() >= beside.items()
    assert {e.value: (e.cells, *codes(e.targets)) for e in read_mapping(path).entries} == {
        "0389": (1, "038.9"),
        "4019": (1, "401.9"),
        "4280": (1, "428.0"),
        "486": (0, "486"),
        "7243": (1, "724.3"),
        "=junk": (1, "724.3"),
        "V4581": (2, "V45.81"),
    }


@pytest.mark.skipif(not shutil.which("soffice"), reason="install LibreOffice Calc")
def test_a_workbook_goes_to_libreoffice_and_back(map_into, path, tmp_path):
    expected = read_mapping(map_into(path.name, [*VALUES, "7243"]))
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    convert = ["--convert-to", "xlsx", "--outdir", tmp_path / "saved", path]
    subprocess.run(["soffice", profile, "--headless", *convert], check=True, capture_output=True)
    shutil.copy(tmp_path / "saved" / path.name, path)
    assert [e._replace(extra=()) for e in read_mapping(path).entries] == [
        e._replace(extra=()) for e in expected.entries
    ]
    map_into(path.name, [*VALUES, "7243", "4019"])
    entry = next(e for e in read_mapping(path).entries if e.value == "4019")
    assert (entry.cells, entry.extra) == (2, (("twice", "2"),))


def test_a_formula_is_never_replaced(map_into, path):
    book = openpyxl.load_workbook(path)
    book["Sheet1"]["I4"] = "=1+1"
    book.save(path)
    before = path.read_bytes()
    with pytest.raises(InputError, match="formula in cell I4"):
        map_into(path.name, VALUES)
    assert path.read_bytes() == before


def test_a_workbook_made_by_hand_gains_the_other_columns(map_into, tmp_path):
    book = openpyxl.Workbook()
    for row in [("Why", "Value", "Code"), ("a slip", "42800", "428.0")]:
        book.active.append(row)
    book.active["A600000"].number_format = "@"  # an empty cell beyond the limit of rows
    book.save(tmp_path / "own.xlsx")
    entries = read_mapping(map_into("own.xlsx", ["42800", "4019"])).entries
    assert [(e.value, e.status, e.extra) for e in entries] == [
        ("42800", "approved", (("Why", "a slip"),)),
        ("4019", "mapped", (("Why", ""),)),
    ]


def test_a_comment_stays_when_its_value_leaves_the_data(map_into):
    edit(map_into("mapping.csv", VALUES), {"486": {"comment": "ask"}})
    for values, cells in [(VALUES[:4], 0), (VALUES[:4], 0), (VALUES, 1)]:
        entries = read_mapping(map_into("mapping.csv", values)).entries
        assert [(e.value, e.cells) for e in entries if e.comment] == [("486", cells)]


def test_notes_beside_and_below_a_csv_mapping_stay(map_into):
    path = map_into("mapping.csv", VALUES)
    header, first, *others = path.read_text().splitlines()
    lines = [f"{header},", f"{first},beside", *(f"{line}," for line in others), ",below" + "," * 15]
    path.write_text("\n".join(lines))
    for _ in range(2):
        text = map_into(path.name, VALUES).read_text()
        assert (text.count("beside"), text.count("below")) == (1, 1)
