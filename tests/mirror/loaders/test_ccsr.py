import zipfile

import pandas as pd
import pytest

import ontokit
from ontokit.hierarchy import ancestry
from ontokit.mirror import load, open_mirror
from ontokit.mirror.groupers import groupers_among
from tests.mapping.columns import copy_of, mapped
from tests.mirror.releases import write_release

# Made-up categories, in AHRQ's two layouts.
TITLES = {
    "CIR901": "Weak heart",
    "CIR902": "High pressure, any",
    "INJ901": "Hip",
    "INJ902": "Later",
}
PAIRS = {
    "I110": ["CIR901", "CIR902"],
    "I119": ["CIR902"],
    "I501": ["CIR901"],
    "I509": ["CIR901"],
    "S72001A": ["INJ901"],
    "S72001D": ["INJ902"],
    "S72001G": ["INJ902"],
}


def as_csv(folder):
    columns = [f"CCSR CATEGORY {n}{end}" for n in (1, 2) for end in ("", " DESCRIPTION")]
    header = ["ICD-10-CM CODE", "ICD-10-CM CODE DESCRIPTION", "Default CCSR CATEGORY IP", *columns]
    lines = [",".join(f"'{name}'" for name in header)]
    for code, groups in PAIRS.items():
        cells = [f"'{group}',\"{TITLES[group]}\"" for group in groups] + ["' ',"]
        lines.append(f"'{code}',\"Some, title\",'XXX000',{','.join(cells[:2])}")
    (path := folder / "DXCCSR_v2031-1.CSV").write_text("\r\n".join(lines))
    return path


def as_workbook(folder):
    header = ["ICD-10-CM Code", "Title", "CCSR Category", "CCSR Category Description"]
    rows = [[code, "", group, TITLES[group]] for code in PAIRS for group in PAIRS[code]]
    with pd.ExcelWriter(path := folder / "DXCCSR-Reference-File-v2031-1.xlsx") as book:
        for name, cells in {
            "Contents": [["A list"]],
            "Map": [["A list", "", "", ""], header, *rows],
        }.items():
            pd.DataFrame(cells).to_excel(book, sheet_name=name, header=False, index=False)
    return path


def as_zip(folder):
    with zipfile.ZipFile(path := folder / "download.zip", "w") as archive:
        archive.writestr("DXCCSR-User-Guide-v2031-1.pdf", "%PDF")
        for file in as_workbook(folder), as_csv(folder):
            archive.write(file, f"DXCCSR_v2031-1/{file.name}")
    return path


def categories(mirror, code):
    groups, _ = groupers_among(mirror, ["CCSR"])[0].membership(f"icd10cm:{code}")
    return [group.removeprefix("CCSR_") for group in groups]


@pytest.mark.parametrize("layout", [as_csv, as_workbook, as_zip])
def test_each_download_gives_every_pair(db, tmp_path, layout):
    assert load(layout(tmp_path), db=db).sources["CCSR"].release == "v2031.1"
    load(write_release(tmp_path / "META"), db=db)  # a later load leaves it whole
    mirror = open_mirror(db)
    assert {code: categories(mirror, code) for code in PAIRS} == PAIRS


@pytest.fixture(scope="module")
def mirror(sample, tmp_path_factory):
    mirror = copy_of(sample, folder := tmp_path_factory.mktemp("ccsr"))
    load(as_csv(folder), db=mirror)
    return mirror


def test_an_unlisted_code_has_the_groups_of_most_codes_under_its_heading(mirror):
    found = [categories(mirror, code) for code in ("I11", "I50.91", "S72.0", "J18.9")]
    assert found == [["CIR902"], ["CIR901"], ["INJ901"], []]


def test_rules_and_columns_can_name_its_groups(mirror):
    assert {"CCSR_CIR901", "CCSR_CIR"} < ancestry(mirror, ["icd10cm:I11.0"], ["CCSR"]).above(
        "icd10cm:I11.0"
    )
    assert mapped(mirror, ["cir901"], "ccsr")["cir901"].targets[0].name == "Weak heart"
    assert "I50.9" in ontokit.show("ccsr:CIR901", db=mirror)
    table = pd.DataFrame({"dx": ["I509", "I119", "J189"] * 20, "y": ["yes", "no"] * 30})
    options = {"codes": "dx:icd10cm", "holdout": 0, "method": "ensemble", "db": mirror}
    run = ontokit.learn(table, "y=yes", rules=["[dx has ccsr:CIR901]"], **options)
    later = pd.DataFrame({"dx": ["I110", "I119", "I501"]})
    assert list(ontokit.predict(run, later)["rules"]) == ["1", "", "1"]


def test_a_mirror_without_it_says_how_to_load_it(sample):
    assert "CCSR" not in ontokit.info(sample).sources
    for name, sources in [("icd10cm:I50", "CCSR"), ("ccsr:CIR019", None)]:
        with pytest.raises(ontokit.InputError, match=r"DXCCSR zip .* ontokit load"):
            ontokit.extract(name, sources=sources, db=sample)


def test_a_file_saved_otherwise_or_cut_off_in_a_row_is_refused(tmp_path):
    path = as_csv(tmp_path)
    path.write_text(path.read_text().replace(",", ";"))
    with pytest.raises(ontokit.InputError, match="as it was downloaded"):
        load(path, db=tmp_path / "mirror.sqlite")
    path = as_csv(tmp_path)
    path.write_text(path.read_text()[:-20])
    with pytest.raises(ontokit.InputError, match=r"Row 8 .* damaged"):
        load(path, db=tmp_path / "mirror.sqlite")


def test_ahrqs_own_workbook_loads_pair_for_pair(shared, tmp_path):
    path = shared / "data" / "DXCCSR-Reference-File-v2023-1.xlsx"
    load(path, db=tmp_path / "mirror.sqlite")
    rows = pd.read_excel(path, "DX_to_CCSR_Mapping", header=1, usecols=[0, 2]).to_numpy()
    ccsr = groupers_among(open_mirror(tmp_path / "mirror.sqlite"), ["CCSR"])[0]
    ours = {(c, g[5:]) for c in rows[:, 0] for g in ccsr.membership(f"icd10cm:{c}").groups}
    assert ours == set(map(tuple, rows))
