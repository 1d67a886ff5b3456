import numpy as np
import pytest
from playwright.sync_api import expect

import ontokit
from ontokit.predictor.code_lookup import lookup
from ontokit.predictor.model_file import read_predictor
from tests.studies import KINDS, NAMES, QUOTED

ANSWERS = {"yes": "yes", "Y": "yes", "no": "no", "0": "no"}
# Filling each field through the driver would take a minute.
ENTER = """patients => patients.map((entries) => {
  const inputs = [...document.querySelectorAll("#patient [name]")];
  for (const [name, texts] of Object.entries(entries)) {
    const own = inputs.filter((input) => input.name === name);
    own.forEach((input, index) => { input.value = texts[index]; });
  }
  inputs[0].dispatchEvent(new Event("input", { bubbles: true }));
  const all = (selector) => [...document.querySelectorAll(`#result ${selector}`)];
  return {
    risks: all("output").map((output) => Number(output.dataset.probability)),
    prediction: all("#prediction")[0].textContent,
    rules: all("a").map((a) => a.textContent).filter((text) => !text.startsWith("Term")),
    points: all("#points")[0]?.textContent,
  };
})"""


def entries(row, long):
    entered = {name: [text] for name, text in row.items()}
    entered |= {name: [ANSWERS.get(row[name], "unknown")] for name in NAMES}
    if "dx" in row:
        return entered
    if long is None:
        return entered | {"dx": [" ".join(row[["dx1", "dx2", "dx3"]].replace("", "?"))]}
    own = long[long["id"] == row["id"]]
    tenth = own["version"] == "ICD-10"
    return entered | {"dx": ["; ".join(own["dx"][tenth]), "; ".join(own["dx"][~tenth])]}


@pytest.mark.parametrize("kind", KINDS, ids="-".join)
def test_the_form_gives_the_risk_and_rules_of_predict(open_report, study_of, kind):
    study = study_of(*kind)
    rows = study.rows.head(100).replace({"1,250": "1250", "1.000,5": "1000,5"})
    for attribute in read_predictor(study.folder).model.schema.attributes:
        if attribute.domain and not attribute.construction:  # these are picked from a list
            rows[attribute.name] = rows[attribute.name].where(
                lambda c, a=attribute: c.isin(a.domain), ""
            )
    assert QUOTED in rows
    page = open_report(study.folder)
    found = page.evaluate(ENTER, [entries(row, study.long) for _, row in rows.iterrows()])
    expected = ontokit.predict(study.folder, rows, long=study.long)
    risks = [max(f["risks"]) for f in found]
    if kind[2] == "outcome":  # with no value named, predict gives that of the predicted class
        risks = [
            r if f["prediction"] == "yes" else 1 - r for r, f in zip(risks, found, strict=True)
        ]
    if kind[2] == "grade":
        each = expected.filter(like="probability_")
        np.testing.assert_allclose([f["risks"] for f in found], each, atol=1e-12)
        risks = [f["risks"][each.columns.get_loc(f"probability_{f['prediction']}")] for f in found]
    assert risks == pytest.approx(list(expected["probability"]), abs=1e-12)
    assert [f["prediction"] for f in found] == list(expected["prediction"])
    fired = [";".join(rule.split()[1] for rule in f["rules"]) for f in found]
    assert fired == list(expected["rules"])
    if "points" in expected:
        assert [int(f["points"].split()[0]) for f in found] == list(expected["points"])
        return
    expect(page.locator("#rules .rules tbody tr:visible")).to_have_count(100)
    page.get_by_role("button", name="Show more").click()
    expect(page.locator("#rule-110")).to_be_visible()


@pytest.fixture(scope="module")
def folder(study_of):
    return study_of(*KINDS[0]).folder


def test_the_form_says_what_it_cannot_place_and_finds_codes_by_title(open_report, folder):
    page = open_report(folder)
    page.get_by_role("link", name="Try a patient").click()
    box = page.locator("[name=dx]")
    box.fill("42823,715.90 428,1 77777")
    lines = page.locator(".readings li")
    expect(lines).to_contain_text(
        ["428.23 Acute on", "in no rule", "428,1 Left", "cannot be placed"]
    )
    box.fill("486 left heart")
    page.get_by_role("button", name="428.1 Left heart failure").click()
    expect(box).to_have_value("486 428.1 ")
    page.locator("[name=age]").fill("old")
    expect(page.locator("small.fault:visible")).to_contain_text("counts as unknown")
    page.locator("[name=age]").fill("750")
    expect(page.locator("small.fault:visible")).to_contain_text("lay within 20 to 90")
    page.locator("[name=age]").fill("75")
    expect(page.locator("small.fault:visible")).to_have_count(0)


def test_the_forms_list_of_spellings_is_the_readers_own(folder):
    reader = read_predictor(folder).encoder.codes["dx"].reader
    wanted = {f"icd9cm:{code}" for code in reader.codebooks["icd9cm"].system.codes if code < "5"}
    found = lookup(reader, "icd9cm", wanted, whole=True)
    listed = set(found.placed)
    forms = ("{}", "0{}", "{}.0", "{}.9", "V{}", "E{}")
    for typed in (form.format(number) for form in forms for number in range(0, 9_999, 7)):
        assert (typed in listed) == reader.placed("icd9cm", typed), typed
        assert found.members.get(typed, []) == [*wanted.intersection(reader.nodes("icd9cm", typed))]
