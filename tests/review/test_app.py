import shutil
import subprocess

import pandas as pd
import pytest

from ontokit.mapping import map_codes, read_mapping
from ontokit.mirror.history import standing_decisions
from ontokit.review.app import review_app
from ontokit.review.session import ReviewSession, RowChange, version_of
from tests.mapping.columns import edit, rows_of


@pytest.fixture
def client(session):
    client = review_app(session, "secret").test_client()
    client.environ_base["HTTP_X_TOKEN"] = "secret"
    return client


def change(client, value, action, **fields):
    row = next(row for row in client.get("/api/rows").json["rows"] if row["value"] == value)
    return {"id": row["id"], "version": row["version"], "action": action, **fields}


def saved(session, value):
    return next(entry for entry in read_mapping(session.path).entries if entry.value == value)


@pytest.mark.parametrize("path", ["/", "/api/rows", "/static/view.js"])
@pytest.mark.parametrize(
    "headers",
    [
        {"X-Token": ""},
        {"X-Token": "wröng"},
        {"Host": "example.test"},
        {"Host": "localhost.example.test"},
        {"Origin": "http://example.test"},
        {"Origin": "http://localhost:1"},
        {"Origin": "null"},
    ],
)
def test_requests_without_the_token_or_from_elsewhere_are_refused(client, path, headers):
    with client.get(path) as allowed:
        assert allowed.status_code == 200
        assert "default-src 'none'" in allowed.headers["Content-Security-Policy"]
    assert client.get(path, headers=headers).status_code == 403


def test_a_decision_is_saved_at_once_and_undo_withdraws_it(client, session):
    def history():
        found = standing_decisions(session.mirror, "icd9cm", ["389"])
        return [decision.code for decision in found if decision.study == str(session.path)]

    before = session.path.read_bytes()
    step = client.post("/api/changes", json=[change(client, "389", "approve")]).json["step"]
    entry = saved(session, "389")
    assert (entry.status, entry.curator, entry.decided[:2]) == ("approved", "curator", "20")
    assert history() == ["icd9cm:038.9"]
    client.post(f"/api/undo/{step}")
    assert (session.path.read_bytes(), history()) == (before, [])


def test_a_stale_change_is_refused_whole(client, session):
    stale = [change(client, "42", "reject"), change(client, "389", "reject")]
    client.post("/api/changes", json=[change(client, "389", "approve")])
    assert client.post("/api/changes", json=stale).status_code == 409
    assert (saved(session, "42").status, saved(session, "389").status) == ("flagged", "approved")


def test_undo_does_not_overwrite_a_later_decision(client, session):
    step = client.post("/api/changes", json=[change(client, "389", "approve")]).json["step"]
    client.post("/api/changes", json=[change(client, "389", "reject")])
    assert client.post(f"/api/undo/{step}").status_code == 409
    assert saved(session, "389").status == "rejected"


def test_a_spreadsheets_edits_during_a_review_are_kept(client, session):
    pending = change(client, "389", "approve")
    edit(session.path, {"42": {"code": "042"}}, spreadsheet=True)
    assert client.post("/api/changes", json=[pending]).status_code == 200
    assert saved(session, "42").status == "approved"
    cards = client.get("/api/candidates", query_string=change(client, "42", "")).json["cards"]
    assert [card["target"][1] for card in cards if card["chosen"]] == ["042"]


@pytest.mark.parametrize(
    "fields",
    [
        {"action": "approve"},  # it has no proposal
        {"action": "approve", "targets": [["", "", "CL404", "Unknown"]]},
        {"action": "approve", "targets": [[1, 2, 3, 4]]},
        {"action": "comment", "comment": "x" * 2001},
        {"action": "comment", "comment": 7},
        {"action": "erase"},
        {"action": "reject", "surplus": 1},
    ],
)
def test_a_bad_change_saves_nothing(client, session, fields):
    before = session.path.read_bytes()
    assert client.post("/api/changes", json=[change(client, "42", **fields)]).status_code == 400
    assert session.path.read_bytes() == before


def test_an_oversized_request_is_refused(client):
    body = b" " * 20_000_001
    assert client.post("/api/changes", data=body, mimetype="application/json").status_code == 413


@pytest.mark.parametrize(
    ("text", "code"), [("38.9", "038.9"), ("i10", "I10"), ("sciatika", "724.3"), ("CHF", "428.0")]
)
def test_search_finds_codes_and_names(client, text, code):
    query = {"id": change(client, "junk", "")["id"], "text": text}
    first = client.get("/api/search", query_string=query).json["cards"][0]
    assert first["target"][1] == code
    assert first["parents"]


def lost(client):
    return [row["value"] for row in client.get("/api/rows").json["rows"] if row["lost"]]


def test_a_lost_decision_is_offered_until_it_is_dismissed(client, session):
    client.post("/api/changes", json=[change(client, "42", "reject")])
    stale = session.path.read_bytes()
    client.post("/api/changes", json=[change(client, "389", "approve")])
    session.path.write_bytes(stale)
    edit(session.path, {"42": {"code": "042"}})  # made on top of the page's decision: no loss
    assert lost(client) == ["389"]
    client.post("/api/dismiss", json=[change(client, "389", "")["id"]])
    assert (lost(client), saved(session, "389").status) == ([], "flagged")


def test_spellings_of_one_name_are_one_decision(mirror, tmp_path):
    names = pd.DataFrame({"name": ["COPD", "copd", "CHF"]})
    map_codes(names, system="text", db=mirror, output=tmp_path / "names.csv")
    session = ReviewSession(tmp_path / "names.csv", mirror, "curator")
    key, entry = next(row for row in session.entries().items() if row[1].value.upper() == "COPD")
    session.apply([RowChange(key, version_of(entry), "reject")])
    assert [e.value for e in read_mapping(session.path).entries if e.is_doubtful] == ["CHF"]


@pytest.mark.skipif(not shutil.which("soffice"), reason="install LibreOffice Calc")
def test_a_mapping_survives_libreoffice(client, session, tmp_path):
    def meaning():
        return {
            e.value: (e.status, [t[:3] for t in e.targets], e.curator, e.decided, e.comment)
            for e in read_mapping(session.path).entries
        }

    hiv = ["icd9cm", "042", "", ""]
    comment = '=1+1, "Ménière" ≥ 2'
    client.post("/api/changes", json=[change(client, "389", "approve", comment=comment)])
    client.post("/api/changes", json=[change(client, "42", "approve", targets=[hiv])])
    client.post("/api/changes", json=[change(client, "junk", "reject")])
    before = meaning()
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    convert = ["--convert-to", "csv", "--outdir", tmp_path / "saved", session.path]
    subprocess.run(["soffice", profile, "--headless", *convert], check=True, capture_output=True)
    shutil.copy(tmp_path / "saved" / session.path.name, session.path)

    assert {"38.9", "42", "428"} <= {row["code"] for row in rows_of(session.path)}  # zeros are lost
    assert (meaning(), lost(client)) == (before, [])
