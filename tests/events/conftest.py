import tomllib

import pytest

from ontokit.events.build import cohort

PEOPLE = "id,born,sex\na,1940-05-05,F\nb,1950-01-01,M\n"
STAYS = "id,day,dx\na,2009-03-01,4280\na,2009-03-20,0389\nb,2009-12-15,42822\nb,2009-02-14,41401\n"
DESIGN = """
[patients]
table = "people.csv"
id = "id"
birth = "born"
observed = [2009-01-01, 2009-12-31]
keep = ["sex"]

[events.stays]
table = "stays.csv"
id = "id"
date = "day"
codes = "dx*:icd9cm"

[index]
events = "stays"

[history.dx]
events = "stays"
days = [-365, 0]

[outcome.back]
events = "stays"
days = [1, 30]
"""


def merged(base, changes):
    """Change the keys of a design, at any depth. None removes one."""
    both = {
        key: merged(base.get(key, {}), value) if isinstance(value, dict) else value
        for key, value in changes.items()
    }
    return {key: value for key, value in (base | both).items() if value is not None}


@pytest.fixture
def build(tmp_path, monkeypatch, sample):
    """Build a cohort of two patients in an empty folder, with other tables or keys if given."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "design.toml").write_text(DESIGN)

    def run(people=PEOPLE, stays=STAYS, output=None, source=None, **changes):
        (tmp_path / "people.csv").write_text(people)
        (tmp_path / "stays.csv").write_text(stays)
        changes |= {"events": {"stays": source}} if source else {}
        return cohort(merged(tomllib.loads(DESIGN), changes), output=output)

    return run
