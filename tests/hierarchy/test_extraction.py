import random
import re

import networkx as nx
import pandas as pd
import pytest
from sqlalchemy import event

from learner.errors import InputError
from ontokit import map_codes
from ontokit.hierarchy import Reason, ancestry, closure, concept_of, descendants, extract, own_codes
from ontokit.mirror import load, open_mirror, split_node


def concepts(nodes):
    return {node for node in nodes if not split_node(node)}


def changes(extraction, reason):
    return [change[:3] for change in extraction.changes if change.reason == reason]


def chain(sab, *cuis):
    terms = [f"{sab} {cui.lower()} {cui}" for cui in cuis]
    return [(terms[n], terms[n + 1]) for n in range(len(terms) - 1)]


def test_shared_cuis_give_no_false_ancestor_and_lose_no_true_one(release, injuries, db):
    result = extract(["ALL"], db=release(injuries, db=db))
    tree = result.hierarchy
    assert concepts(tree.above("icd9cm:820.8")) == {"NECK", "HIP", "FRACTURE", "ALL", "GRPHIP"}
    assert tree.parents["icd9cm:E887"] == ("FRACTURE", "FALLS", "GRPFALL")
    assert tree.parents["icd9cm:314.01"] == ("HYPERKINETIC", "ATTENTION")
    assert changes(result, Reason.FALSE_ANCESTOR) == [
        ("ATTENTION", "HYPERKINETIC", "ICD9CM"),
        ("FALLS", "FRACTURE", "ICD9CM"),
        ("GRPFALL", "FRACTURE", "GRP"),
    ]
    assert changes(result, Reason.SELF_LOOP) == [("FRACTURE", "FRACTURE", "ICD9CM")]
    assert ("FALLS", "icd9cm:E887", "ICD9CM") in changes(result, Reason.LOST_ANCESTOR)


def test_a_concept_is_labelled_by_its_widest_code(release, injuries):
    tree = descendants(release(injuries), ["FALLS", "FRACTURE", "HYPERKINETIC"], None)
    labels = [own_codes(tree, c) for c in ("FRACTURE", "FALLS", "ATTENTION", "GRPHIP", "ABSENT")]
    assert labels == ["800-829", "E880-E888", "314.0", "", ""]
    assert concept_of(tree, "icd9cm:E887") == "FRACTURE"


def test_it_holds_ancestors_descendants_and_siblings_only(release, injuries):
    tree = extract(["FALLS"], sources=["icd9cm"], db=release(injuries)).hierarchy
    assert concepts(tree.parents) == {
        "ALL",
        "FALLS",
        "STAIRS",
        "FRACTURE",
        "HYPERKINETIC",
        "ATTENTION",
    }
    assert "icd9cm:800-829.99" in tree


@pytest.mark.parametrize("only", ["PAR", "CHD"])
def test_a_subset_with_links_one_way_gives_the_same(release, injuries, only):
    one_way, both = (
        extract(["FALLS", "HIP"], sources=["ICD9CM"], db=release(injuries, only=rel))
        for rel in (only, None)
    )
    assert one_way == both


def test_cycles_duplicates_and_shortcuts_across_sources_are_listed(release):
    pairs = chain("ONE", "C", "B", "A", "ROOT") + chain("TWO", "B", "A", "C")
    pairs += [("TWO c C", "TWO a A")]
    result = extract(["ROOT"], db=release(pairs))
    assert [result.hierarchy.parents[cui] for cui in "ABC"] == [("ROOT",), ("A",), ("B",)]
    assert changes(result, Reason.DUPLICATE) == [("A", "B", "TWO")]
    assert changes(result, Reason.REDUNDANT) == [("A", "C", "TWO")]
    assert changes(result, Reason.CYCLE) == [("C", "A", "TWO")]
    assert "C" in result.hierarchy.above("two:a")


def test_only_usable_is_a_links_count(release):
    odd = {"PART": {"rela": "has_part"}, "OLD": {"suppress": "O"}, "BARE": {"auis": False}}
    mirror = release([("ONE x X", f"ONE {cui} {cui}", fields) for cui, fields in odd.items()])
    assert ancestry(mirror, ["one:x"]).above("X") == {"X", "BARE"}


def test_codes_bring_their_own_sources_and_bare_cuis_all(release, injuries):
    mirror = release(injuries)
    assert list(extract([], codes=["icd9cm:820.8"], db=mirror).sources) == ["ICD9CM"]
    assert list(extract(["NECK"], db=mirror).sources) == ["GRP", "ICD9CM"]
    assert {"HIP", "GRPHIP"} < ancestry(mirror, ["icd9cm:820.8"], ["GRP"]).above("icd9cm:820.8")
    with pytest.raises(InputError, match="Did you mean ICD9CM"):
        extract(["NECK"], sources=["ICD9"], db=mirror)


def test_one_ccs_group_covers_both_eras(sample):
    sources = ["ICD9CM", "ICD10CM", "CCS"]
    codes = {"icd9cm:428.0", "icd10cm:I50.9"}
    tree = ancestry(sample, ["ccs:108", *codes], sources)
    group = concept_of(tree, "ccs:108")
    assert codes < tree.below(group)
    assert own_codes(tree, group) == "CCS 108"
    assert {"icd9cm:398.91", "icd10cm:I50.22"} < descendants(sample, [group], sources).below(group)


def test_a_category_that_exists_only_as_a_range_is_found(sample):
    assert "icd9cm:E849.0" in extract("icd9cm:E849", db=sample).hierarchy


def test_retired_cuis_follow_merges_or_are_reported(release, injuries, caplog):
    retired = [
        ("OLDER", "SY", "OLD"),
        ("OLD", "SY", "HIP"),
        ("VAGUE", "RB", "ALL"),
        ("GONE", "DEL", ""),
    ]
    retired += [("LOOP", "SY", "POOL"), ("POOL", "SY", "LOOP")]
    mirror = release(injuries, retired=retired)
    result = extract("OLDER,VAGUE,GONE,LOOP,TYPO", db=mirror)
    assert result.hierarchy.parents["OLDER"] == ("HIP",)
    assert {c.child: c.reason for c in result.changes if not c.parent} == {
        **dict.fromkeys(["VAGUE", "GONE", "LOOP"], Reason.RETIRED),
        "TYPO": Reason.UNKNOWN,
    }
    assert "GONE, LOOP, TYPO, VAGUE" in caplog.text
    with pytest.raises(InputError, match="VAGUE is retired: consider ALL"):
        extract(["VAGUE"], db=mirror)


OBO = """
[Term]
id: EX:1
name: disease

[Term]
id: EX:2
name: broken hip
is_a: EX:1
xref: ICD9CM:820

[Term]
id: EX:3
name: bone disease
is_a: EX:1
xref: ICD9CM:820

[Term]
id: EX:4
is_obsolete: true
replaced_by: EX:2
"""


def test_an_ontology_places_the_codes_that_it_cites(tmp_path, db):
    (tmp_path / "ex.obo").write_text(OBO)
    load(tmp_path / "ex.obo", db=db)
    tree = extract(["EX:4"], codes=["icd9cm:820"], db=db).hierarchy
    assert tree.parents["icd9cm:820"] == ("EX:1",)  # what the two that cite it have in common
    assert tree.above("EX:4") == {"EX:4", "EX:2", "EX:1"}
    assert own_codes(tree, "EX:2") == "EX:2"
    assert ancestry(open_mirror(db), ["icd9cm:820"]).above("icd9cm:820") == tree.above("icd9cm:820")


def test_a_users_group_takes_the_codes_below_those_that_it_lists(release, injuries, tmp_path):
    mirror = release(injuries)
    (tmp_path / "mine.csv").write_text("parent,child\nfrail,icd9cm:820\nfrail,icd9cm:E887\n")
    load(tmp_path / "mine.csv", db=mirror)
    below = descendants(mirror, ["frail"], ["MINE", "ICD9CM"]).below("frail")
    assert below - concepts(below) == {"mine:frail", "icd9cm:820", "icd9cm:820.8", "icd9cm:E887"}
    assert "frail" in ancestry(mirror, ["icd9cm:820.8"], ["MINE"]).above("icd9cm:820.8")


def random_sources(seed):
    """Two trees and a classification, whose codes share a few CUIs."""
    draw = random.Random(seed)
    pairs = []
    for sab in ("ONE", "TWO"):
        terms = [f"{sab} {n} K{draw.randrange(22)}" for n in range(16)]
        pairs += [(terms[n], draw.choice(terms[:n])) for n in range(1, len(terms))]
        pairs += [(term, f"GRP {n} GROUP{n}") for n, term in enumerate(draw.sample(terms, 2))]
    return pairs


@pytest.mark.parametrize("seed", range(12))
def test_on_random_sources_every_part_agrees_with_a_true_whole(release, seed):
    pairs = random_sources(seed)
    given = nx.DiGraph(pairs)
    cuis = sorted({term.split()[2] for term in given})
    mirror = release(pairs)
    result = extract(cuis, db=mirror)
    whole = result.hierarchy
    assert nx.is_directed_acyclic_graph(nx.DiGraph(dict(whole.parents)))
    for term in given:
        sab, code, _ = term.split()
        own = {above.split()[2] for above in nx.descendants(given, term)}
        assert own <= whole.above(f"{sab.lower()}:{code}")
    assert extract(cuis, db=release(random.Random(seed).sample(pairs, len(pairs)))) == result
    for cui in cuis[::3]:
        closure._known.cache_clear()
        up, down = ancestry(mirror, [cui]), descendants(mirror, [cui], None)
        assert set(up.parents) == whole.above(cui)
        assert down.below(cui) == whole.below(cui)
        for part in (up, down, extract([cui], db=mirror).hierarchy):
            assert part.parents.items() <= whole.parents.items()


def test_more_codes_take_no_more_queries(release):
    mirror = release([(f"ONE {n} K{n}", "ONE top TOP") for n in range(300)])
    queries = []
    event.listen(mirror.engine, "before_cursor_execute", lambda *_: queries.append(1))
    extract([], codes=[f"one:{n}" for n in range(300)], db=mirror)
    assert len(queries) < 30


def test_the_disk_cache_gives_the_same_links_and_outlives_no_load(release, injuries, monkeypatch):
    mirror = release(injuries)
    codes = ["icd9cm:E887", "icd9cm:314.01", "icd9cm:000"]

    def in_a_new_process():
        closure._known.cache_clear()
        return ancestry(mirror, codes), descendants(mirror, ["FALLS"], ["ICD9CM"])

    walked = in_a_new_process()
    assert closure.whole_hierarchy(mirror, ("ICD9CM",))
    assert in_a_new_process() == walked
    path = closure.cache_path(mirror.stamp, ("ICD9CM",))
    assert "icd9cm:000" not in path.read_text()
    assert in_a_new_process() == walked
    path.write_text("[damaged")
    assert in_a_new_process() == walked
    release([("ICD9CM E887 NEW", "ICD9CM E880 TOP")], db=mirror)
    assert ancestry(mirror, codes).parents["icd9cm:E887"] == ("NEW",)


@pytest.mark.parametrize(
    ("cuis", "codes"),
    [(["FALLS"], []), (["NECK", "ALONE"], ["icd9cm:314.01"]), ([], ["icd9cm:E887", "icd9cm:000"])],
)
def test_a_cached_source_gives_the_extraction_that_a_walk_does(
    release, injuries, monkeypatch, caplog, cuis, codes
):
    mirror = release(injuries, terms=["ICD9CM V99 ALONE"])

    def in_a_new_process():
        closure._known.cache_clear()
        caplog.clear()
        return extract(cuis, codes=codes, sources=["ICD9CM"], db=mirror), caplog.messages

    walked = in_a_new_process()
    monkeypatch.setattr("ontokit.hierarchy.extraction._MANY_NODES", 1)
    assert in_a_new_process() == walked
    assert closure.cache_path(mirror.stamp, ("ICD9CM",)).is_file()
    assert in_a_new_process() == walked


def test_a_mapping_gives_what_its_file_gives_and_the_result_prints_short(sample, tmp_path):
    table = pd.DataFrame({"dx": ["428.0", "401.9", "junk"]})
    result = extract(map_codes(table, codes="dx", output=tmp_path / "mapping.csv"))
    assert result == extract(tmp_path / "mapping.csv")
    assert re.fullmatch(r"<Extraction: \d+ concepts, .* from ICD9CM \(sample-1\)>", repr(result))
