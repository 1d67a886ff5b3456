import gzip

import pytest
from sqlalchemy import select, update

from learner.errors import InputError
from ontokit.hierarchy import ancestry
from ontokit.mirror import Kind, load, open_mirror, preferred_names
from ontokit.mirror.queries import code_atoms
from ontokit.mirror.schema import atoms, vocabularies
from tests.mirror.releases import atom, contents, write_release

OBO = """format-version: 1.2
data-version: releases/2030-01-31/toy.obo

[Term]
id: TOY:1
name: ailment

[Term]
id: TOY:2
name: weak heart
alt_id: TOY:9
synonym: "tired heart" EXACT []
synonym: "heart trouble" BROAD []
xref: ICD9CM:428.0
xref: MESH:D999999
is_a: TOY:1 ! ailment
relationship: part_of TOY:3

[Term]
id: TOY:3
name: obsolete dropsy
is_obsolete: true
replaced_by: TOY:2

[Typedef]
id: part_of
"""


@pytest.fixture
def obo(tmp_path):
    (tmp_path / "toy.obo.gz").write_bytes(gzip.compress(OBO.encode()))
    return tmp_path / "toy.obo.gz"


@pytest.fixture
def icd(tmp_path):
    rows = [atom("CL1", "Failing heart", "ICD9CM", "428.0")]
    return write_release(tmp_path / "icd", MRCONSO=rows, MRREL=[])


def concepts_by_code(db, sab):
    mirror = open_mirror(db)
    with mirror.engine.connect() as connection:
        return connection.execute(select(atoms.c["code", "cui"]).where(code_atoms(sab))).all()


def upward(db):
    return {
        (r.cui1, r.cui2) for r in contents(db)["mrrel"] if r.rela in ("inverse_isa", "classifies")
    }


def test_an_obo_file_gives_concepts_links_and_retirements(obo, db):
    assert load(obo, db=db).sources["TOY"].release == "2030-01-31"
    rows = contents(db)
    assert {(row.cui, row.str, row.suppress) for row in rows["mrconso"]} == {
        ("TOY:1", "ailment", "N"),
        ("TOY:2", "weak heart", "N"),
        ("TOY:2", "tired heart", "N"),
        ("TOY:3", "obsolete dropsy", "O"),
    }
    assert upward(db) == {("TOY:2", "TOY:1")}
    assert [(r.cui1, r.rel, r.cui2) for r in rows["mrcui"]] == [
        ("TOY:3", "SY", "TOY:2"),
        ("TOY:9", "SY", "TOY:2"),
    ]


def test_cross_references_are_codes_where_their_source_is_not_loaded(obo, db):
    assert load(obo, db=db).sources["ICD9CM"].kind == Kind.CITED
    assert concepts_by_code(db, "ICD9CM") == [("428.0", "TOY:2")]
    assert concepts_by_code(db, "MSH") == [("D999999", "TOY:2")]


@pytest.mark.parametrize("order", [(0, 1), (1, 0), (0, 1, 0, 1)])
def test_an_ontology_classifies_a_loaded_sources_codes_in_any_order(obo, icd, db, order):
    for step in order:
        sources = load((obo, icd)[step], db=db).sources
    assert sources["ICD9CM"].kind == Kind.UMLS
    assert concepts_by_code(db, "ICD9CM") == [("428.0", "CL1")]
    assert upward(db) == {("TOY:2", "TOY:1"), ("CL1", "TOY:2")}
    assert len(contents(db)["mrrel"]) == 4


def test_an_ontology_cannot_replace_a_umls_source(obo, icd, db):
    load(icd, db=db)
    with pytest.raises(InputError, match="another --name"):
        load(obo, name="icd9cm", db=db)


def test_a_bad_obo_line_is_named(tmp_path):
    (tmp_path / "bad.obo").write_text(OBO.replace("is_a: TOY:1", "is_a"))
    with pytest.raises(InputError, match=r"bad\.obo, line 16"):
        load(tmp_path / "bad.obo", db=tmp_path / "m.sqlite")


def test_the_disease_ontology_loads(shared, tmp_path):
    db = tmp_path / "m.sqlite"
    load(shared / "data/doid.obo.gz", db=db)
    assert preferred_names(open_mirror(db), ["DOID:4"]) == {"DOID:4": "disease"}
    assert ("428.0", "DOID:6000") in concepts_by_code(db, "ICD9CM")
    cited = concepts_by_code(db, "ICD10CM")
    assert [cui for code, cui in cited if code == "G20"] == ["DOID:14330"]  # Parkinson's disease
    assert len([cui for code, cui in cited if code == "H90.3"]) == 1


def test_a_table_gives_a_source_named_after_it(tmp_path, db):
    (tmp_path / "my tree.csv").write_text("Code;Parent;Title\n01;;Top\n02;01;Low\nx:y;02;\n")
    assert list(load(tmp_path / "my tree.csv", db=db).sources) == ["MY_TREE"]
    assert upward(db) == {("02", "01"), ("X:y", "02")}
    assert preferred_names(open_mirror(db), ["01", "X:y"]) == {"01": "Top", "X:y": "x:y"}


def test_a_table_can_group_icd_codes(tmp_path, icd, db):
    (tmp_path / "groups.csv").write_text("parent,child\nfrail,ICD9CM:428.0\nfrail,icd9cm:4019\n")
    load(icd, db=db)
    with pytest.raises(InputError, match="in no group: ICD9CM 4019"):
        load(tmp_path / "groups.csv", db=db)
    assert "GROUPS" not in open_mirror(db).sources()
    load(tmp_path / "groups.csv", db=db, accept="unknown-codes")
    assert upward(db) == {("CL1", "frail")}


def test_tables_that_share_ids_are_pointed_out(tmp_path, db, caplog):
    (tmp_path / "t.csv").write_text("parent,child\n1,2\n")
    for name in ("one", "two"):
        load(tmp_path / "t.csv", name=name, db=db)
    assert "TWO shares ids with ONE" in caplog.text


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("a,b\n1,2\n", "named parent and child"),
        ("parent,child\na,b\nc,\n", "'c' has no child"),
        ("parent,child\ntop,falls\nFalls,hip\n", "both 'Falls' and 'falls'"),
    ],
)
def test_a_table_without_sound_pairs_is_refused(tmp_path, table, message):
    (tmp_path / "t.csv").write_text(table)
    with pytest.raises(InputError, match=message):
        load(tmp_path / "t.csv", db=tmp_path / "m.sqlite")


def term(number, parent, *lines):
    return "\n".join(
        ["[Term]", f"id: TOY:{number}", *[f"is_a: TOY:{parent}"] * bool(parent), *lines]
    )


@pytest.mark.parametrize(
    ("one", "two", "holders"),
    [
        ("", None, "3"),
        ("", "", "2"),
        ('{source="MONDO:equivalentTo"}', "", "3"),
        ('{source="DOID:1", source="MONDO:mondoIsBroaderThanSource"}', "", "3"),
        ('{source="MONDO:mondoIsNarrowerThanSource"}', None, ""),
        ('{source="Orphanet:1/attributed", source="Orphanet:1/ntbt"}', "", "2"),
        ('{source="MONDO:relatedTo"}', "", "4"),
        ('\nproperty_value: broadMatch "ICD10CM:G20" xsd:string', None, ""),
        ("\nproperty_value: skos:exactMatch ICD10CM:G20", "", "3"),
    ],
)
def test_a_code_goes_only_under_a_term_that_is_as_wide(tmp_path, one, two, holders):
    terms = [term(1, 0), term(2, 1), term(3, 2, f"xref: ICD10CM:G20 {one}")]
    terms.append(term(4, 2, *([] if two is None else ["xref: ICD10CM:G20"])))
    (tmp_path / "toy.obo").write_text("\n\n".join(terms))
    load(tmp_path / "toy.obo", db=tmp_path / "m.sqlite")
    expected = [("G20", f"TOY:{number}") for number in holders]
    assert concepts_by_code(tmp_path / "m.sqlite", "ICD10CM") == expected


def test_an_ontology_that_the_first_release_loaded_is_pointed_out(obo, tmp_path, caplog):
    mirror = open_mirror(load(obo, db=tmp_path / "m.sqlite").location)
    ancestry(mirror, ["icd9cm:428.0"])
    assert not caplog.text
    with mirror.engine.begin() as connection:
        connection.execute(update(vocabularies).values(stamp="0123456789abcdef"))
    ancestry(mirror, ["icd9cm:428.0"])
    assert "An earlier ontokit loaded TOY" in caplog.text
