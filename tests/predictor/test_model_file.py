import json
from pathlib import Path

import pytest

import ontokit
from ontokit.predictor.model_file import model_json, read_predictor
from tests.stays import DESIGN, stays


@pytest.fixture(scope="module")
def predictor():
    return ontokit.learn(stays(), "died=yes", **DESIGN).predictor


def test_a_model_survives_its_file_and_holds_no_patient(predictor, tmp_path):
    text = model_json(predictor)
    (tmp_path / "model.json").write_text(text, encoding="utf-8")
    assert model_json(read_predictor(tmp_path)) == text
    assert "P0-" not in text
    assert {"text", "conditions", "p", "n", "q"} <= json.loads(text)["rules"][0].keys()


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda saved: saved.update(format=4), "newer ontokit"),
        (lambda saved: saved.pop("threshold"), "damaged"),
        (lambda saved: saved.update(concepts={}), "damaged"),
        (lambda saved: saved.update(codes={}), "damaged"),
        (lambda saved: saved.update(attributes=[]), "damaged"),
        (lambda saved: saved["rules"][0].update(weight=float("nan")), "damaged"),
        (lambda s: s.update(link="log-complement") or s["rules"][0].update(weight=-3), "damaged"),
        (lambda saved: saved["rules"][0].update(points=2), "damaged"),
        (lambda saved: saved["rules"][0].pop("weight"), "damaged"),
        (lambda saved: saved["rules"][0].update(label="perhaps"), "damaged"),
        (lambda saved: saved["rules"][0].update(conditions=[{"attribute": "age"}]), "damaged"),
    ],
)
def test_a_damaged_model_is_refused(predictor, tmp_path, damage, message):
    saved = json.loads(model_json(predictor))
    damage(saved)
    (tmp_path / "model.json").write_text(json.dumps(saved))
    with pytest.raises(ontokit.InputError, match=message):
        read_predictor(tmp_path)


@pytest.mark.parametrize(
    ("edit", "edited"),
    [
        (lambda saved: saved.update(threshold=0.9), False),
        (lambda saved: saved["rules"][0].update(p=1), True),
        (lambda saved: saved["rules"][0].update(text="[age >= 1]"), True),
        (lambda saved: saved["rules"][0]["conditions"].pop(), True),
        (lambda saved: saved.pop("checksum"), True),
    ],
)
def test_an_edit_by_hand_is_noticed_and_outlasts_saving(predictor, tmp_path, caplog, edit, edited):
    saved = json.loads(model_json(predictor))
    edit(saved)
    (tmp_path / "model.json").write_text(json.dumps(saved))
    (tmp_path / "again.json").write_text(model_json(read_predictor(tmp_path)), encoding="utf-8")
    assert ("edited by hand" in caplog.text) == edited
    assert read_predictor(tmp_path / "again.json").edited == edited


@pytest.mark.parametrize("method", ["aq", "ensemble"])
def test_an_edit_to_a_model_of_the_first_release_is_noticed(tmp_path, method):
    path = Path(__file__).parents[1] / "saved" / "1" / method / "model.json"
    assert not read_predictor(path).edited
    saved = json.loads(path.read_bytes())
    saved["rules"][0]["conditions"].pop()
    (tmp_path / "model.json").write_text(json.dumps(saved))
    assert read_predictor(tmp_path).edited
