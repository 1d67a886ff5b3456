import random
import zipfile

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import ontokit
from learner.errors import InputError
from ontokit.hierarchy import ancestry, descendants, extract
from ontokit.mirror import load, open_mirror
from ontokit.mirror.codes import atoms_of_codes, valid_codes
from ontokit.mirror.loaders.omop_ancestors import Pairs, reduced
from tests.mirror.releases import atom, contents, write_release

# Made up, ids and all.
CONCEPTS = [
    (1, "Skin drugs", "ATC", "C", "D"),
    (2, "Painkillers", "ATC", "C", "N"),
    (10, "Toyfen", "RxNorm", "S", "100"),
    (11, 'Toyfen 5" Patch, NA', "RxNorm", "S", "110"),
    (12, '"Toyfen" Tablet', "RxNorm", "S", "120"),
    (20, "Box of patches", "NDC", "", "00001000101"),
    (30, "Bleeding", "SNOMED", "S", "300"),
    (31, "Gut bleeding", "SNOMED", "S", "310"),
    (32, "Gut trouble", "SNOMED", "S", "320"),
    (40, "Other gut diseases", "ICD10CM", "", "K92"),
    (41, "Gut bleeding, unspecified", "ICD10CM", "", "K92.2"),
]
ANCESTORS = [(1, 10), (2, 10), (1, 11), (2, 12), (10, 11), (10, 12), (30, 31), (999, 31)]
RELATIONSHIPS = [
    (20, 11, "Maps to", ""),
    (20, 12, "Maps to", "D"),
    (11, 11, "Maps to", ""),
    (41, 31, "Maps to", ""),
    (32, 40, "Mapped from", ""),
    (41, 40, "Is a", ""),
    (30, 31, "Subsumes", ""),
    (10, 12, "RxNorm ing of", ""),
    (31, 32, "Has finding site", ""),
]


def tables():
    concept = "concept_id concept_name vocabulary_id standard_concept concept_code"
    relationship = "concept_id_1 concept_id_2 relationship_id invalid_reason"
    ancestor = "ancestor_concept_id descendant_concept_id"
    return {
        "CONCEPT": pd.DataFrame(CONCEPTS, columns=concept.split()),
        "CONCEPT_ANCESTOR": pd.DataFrame(ANCESTORS, columns=ancestor.split()),
        "CONCEPT_RELATIONSHIP": pd.DataFrame(RELATIONSHIPS, columns=relationship.split()),
    }


def athena(folder, **changed):
    folder.mkdir(exist_ok=True)
    for name, table in (tables() | changed).items():
        if table is not None:
            rows = ["\t".join(map(str, row)) for row in [table.columns, *table.to_numpy()]]
            (folder / f"{name}.csv").write_text("\n".join(rows) + "\n")
    return folder


def loaded(folder, **options):
    return open_mirror(load(folder, db=folder.parent / f"{folder.stem}.sqlite", **options).location)


def concepts_above(mirror, node, sources=None):
    above = ancestry(mirror, [node], sources).above(node)
    return {int(each[5:]) for each in above if each.startswith("OMOP:")}


def test_ids_and_source_codes_reach_the_ancestors_that_omop_gives_them(tmp_path, db):
    load(athena(tmp_path / "athena"), db=db)
    mirror = open_mirror(db)
    assert concepts_above(mirror, "omop:10") == {10, 1, 2}
    assert concepts_above(mirror, "omop:12") == {12, 10, 2}  # a tablet is no skin drug
    assert concepts_above(mirror, "ndc:00001000101") == {20, 11, 10, 1}
    assert concepts_above(mirror, "icd10cm:K92") == {40, 32}
    assert concepts_above(mirror, "icd10cm:K92.2") == {41, 40, 31, 30}  # not its heading's map
    below = descendants(mirror, ["OMOP:1"], ["NDC", "OMOP"]).below("OMOP:1")
    assert {"omop:10", "omop:11", "ndc:00001000101"} <= below - {"omop:12"} == below
    assert [found.name for found in atoms_of_codes(mirror, "omop", ["12", "7"])] == [CONCEPTS[4][1]]
    assert valid_codes(mirror, "atc") == {"D", "N"}


@pytest.mark.parametrize("form", ["csv.gz", "parquet", "zip"])
def test_a_cdms_tables_and_athenas_zip_load_alike(tmp_path, form):
    plain, other = athena(tmp_path / "athena"), tmp_path / "other"
    other.mkdir()
    for name, table in tables().items():
        path = other / f"{name.lower()}.{form}"
        if form == "parquet":
            table.rename(columns=str.upper).to_parquet(path)
        elif form == "csv.gz":
            table.to_csv(path, index=False, encoding="utf-8-sig", lineterminator="\r\n")
        else:
            with zipfile.ZipFile(other := tmp_path / "other.zip", "a") as archive:
                archive.write(plain / f"{name}.csv", f"{name}.csv")
    assert contents(loaded(other)) == contents(loaded(plain))


def test_either_table_alone_gives_a_hierarchy(tmp_path, caplog):
    related = loaded(athena(tmp_path / "related", CONCEPT_ANCESTOR=None))
    assert concepts_above(related, "icd10cm:K92.2") == {41, 40, 31, 30}
    assert concepts_above(related, "omop:12") == {12, 10}
    closed = loaded(athena(tmp_path / "closed", CONCEPT_RELATIONSHIP=None))
    assert concepts_above(closed, "omop:31") == {31, 30}
    assert "no code maps to a standard concept" in caplog.text


def test_vocabularies_can_be_chosen_and_cpt_needs_no_names(tmp_path):
    cpt = tables()["CONCEPT"][:1].assign(concept_id=50, concept_name="", vocabulary_id="CPT4")
    mirror = loaded(athena(tmp_path / "athena", CONCEPT_CPT4=cpt), sources="cpt4,RxNorm")
    assert list(mirror.sources()) == ["CPT", "OMOP", "RXNORM"]
    assert atoms_of_codes(mirror, "cpt4", ["D"])[0].name == "CPT D"


def test_omops_icd_codes_replace_none_of_the_mirrors(tmp_path):
    rows = [atom("CL1", "Bleed", "ICD10CM", "K92.2"), atom("CL2", "Weak", "ICD10CM", "I50")]
    load(write_release(tmp_path / "icd", MRCONSO=rows, MRREL=[]), db=tmp_path / "athena.sqlite")
    mirror = loaded(athena(tmp_path / "athena"))
    assert valid_codes(mirror, "icd10cm") == {"K92.2", "I50"}
    assert concepts_above(mirror, "icd10cm:K92.2") == set()
    assert concepts_above(mirror, "icd10cm:K92.2", ["OMOP"]) == {41, 40, 31, 30}


def test_a_rule_may_name_a_top_class_and_scores_codes_that_it_never_saw(tmp_path):
    mirror = loaded(athena(tmp_path / "athena"))
    table = pd.DataFrame({"rx": [11, 12, 31, 32] * 30, "y": ["yes", "yes", "no", "no"] * 30})
    run = ontokit.learn(table, "y=yes", codes="rx:omop", holdout=0, db=mirror)
    assert "[rx has Toyfen (OMOP 10)]" in run.rules[0]
    assert list(ontokit.predict(run, pd.DataFrame({"rx": [20, 30]})).prediction) == ["yes", "no"]


@pytest.mark.parametrize(
    ("changed", "message"),
    [
        ({"CONCEPT_ANCESTOR": None, "CONCEPT_RELATIONSHIP": None}, "neither CONCEPT_ANCESTOR"),
        ({"CONCEPT": tables()["CONCEPT"].iloc[[0, 0]]}, "concept_id 1 twice"),
        ({"CONCEPT": tables()["CONCEPT"].iloc[:, :4]}, "no column concept_code"),
        ({"CONCEPT": tables()["CONCEPT"][:0]}, "CONCEPT is empty"),
        ({"CONCEPT": tables()["CONCEPT"].assign(concept_id="1.5E+07")}, "cannot be read"),
        ({"CONCEPT": tables()["CONCEPT"].assign(concept_name="a\tb")}, "Expected 5 columns"),
    ],
)
def test_a_faulty_download_is_refused_and_leaves_no_mirror(tmp_path, changed, message):
    with pytest.raises(InputError, match=message):
        loaded(athena(tmp_path / "athena", **changed))
    assert [path.name for path in tmp_path.iterdir()] == ["athena"]


@pytest.mark.parametrize("seed", range(5))
def test_a_closure_is_reduced_as_networkx_reduces_it(seed):
    draw = random.Random(seed)
    graph = nx.DiGraph((n, draw.randrange(n)) for n in range(1, 60) for _ in range(2))
    closure = nx.transitive_closure_dag(graph)
    closure.remove_nodes_from(draw.sample(range(60), 10))  # as if they were not downloaded
    below, above = np.array(draw.sample(list(closure.edges), len(closure.edges)), np.int32).T
    halves = [Pairs(below[half::2], above[half::2]) for half in (0, 1)]
    whole, alone = reduced(halves, np.arange(60) < 5)
    assert set(zip(*whole, strict=True)) == set(nx.transitive_reduction(closure).edges)
    assert not len(alone.below)


def test_each_known_ancestor_pair_of_eunomia_is_a_path_and_no_other(shared, tmp_path):
    folder = shared / "data/omop_gibleed"
    concepts = pd.read_csv(folder / "CONCEPT.csv.gz")
    standard = set(concepts.CONCEPT_ID[concepts.STANDARD_CONCEPT == "S"])
    pairs = pd.read_csv(folder / "CONCEPT_ANCESTOR.csv.gz").iloc[:, :2].to_numpy().tolist()
    known = {(a, d) for a, d in pairs if a != d and {a, d} <= set(concepts.CONCEPT_ID)}
    load(folder, db=tmp_path / "m.sqlite")
    tree = extract([f"omop:{n}" for n in standard], db=tmp_path / "m.sqlite").hierarchy
    paths = {(int(a[5:]), d) for d in standard for a in tree.above(f"OMOP:{d}") - {f"OMOP:{d}"}}
    assert paths == known
    assert len(known) == 151
