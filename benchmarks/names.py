"""How often a name's first candidate is right, and how long 1,500 long titles take to map.

    python benchmarks/names.py --doid doid.obo.gz --before OLD/bin/ontokit
    python benchmarks/names.py --titles 1500 --before OLD/bin/ontokit

The names are those of Disease Ontology terms that cite both ICD-9-CM and ICD-10-CM, one name or
exact synonym for each term (https://github.com/DiseaseOntology/HumanDiseaseOntology, CC0). The
ontology is not loaded. Tune on `--part development`, whose terms are apart from the 500 of `test`.

Each `ontokit` runs as a command, on a fresh copy of its own bundled sample.
"""

import argparse
import gzip
import os
import random
import re
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import fastobo
import pandas as pd

from ontokit.mapping import read_mapping
from ontokit.mirror import open_mirror
from ontokit.mirror.codes import atoms_of_codes, valid_codes

TEST_SIZE = 500
SYSTEMS = {"icd9cm", "icd10cm"}


def disease_names(path, part):
    """Return names, each with the (system, code) pairs that its term cites."""
    with (gzip.open if path.endswith(".gz") else open)(path, "rt", encoding="utf-8") as file:
        frames = fastobo.loads(file.read())
    terms = []
    for frame in frames:
        clauses = [(clause.raw_tag(), clause) for clause in frame]
        cited = [str(clause.xref.id).partition(":") for tag, clause in clauses if tag == "xref"]
        codes = {(sab.lower(), code) for sab, _, code in cited if sab.lower() in SYSTEMS}
        synonyms = [clause.synonym for tag, clause in clauses if tag == "synonym"]
        names = [clause.name for tag, clause in clauses if tag == "name"]
        names += [synonym.desc for synonym in synonyms if synonym.scope == "EXACT"]
        if {system for system, _ in codes} == SYSTEMS and "is_obsolete" not in dict(clauses):
            terms.append((names, codes))
    draw = random.Random(0)
    draw.shuffle(terms)
    chosen = list({draw.choice(names).lower(): codes for names, codes in terms}.items())
    return dict(chosen[:TEST_SIZE] if part == "test" else chosen[TEST_SIZE:])


def long_titles(count):
    """Return ICD-10-CM titles of 80 characters or more, as they are and with a word left out."""
    mirror, draw = open_mirror(), random.Random(0)
    atoms = atoms_of_codes(mirror, "icd10cm", valid_codes(mirror, "icd10cm"))
    titles = draw.sample(sorted({atom.name for atom in atoms if len(atom.name) >= 80}), count)
    shortened = [title.split() for title in titles]
    for words in shortened:
        words.pop(draw.randrange(len(words)))
    return {"as they are": titles, "less a word": [" ".join(words) for words in shortened]}


def run_map(command, home, names, system="text"):
    """Return the entries, and the seconds that the command took: elapsed, and of CPU."""
    with tempfile.TemporaryDirectory() as folder:
        table, output = Path(folder, "names.parquet"), Path(folder, "mapping.csv")
        pd.DataFrame({"name": list(names)}).to_parquet(table)
        words = [command, "map", table, "--system", system, "-o", output]
        start, cpu = time.perf_counter(), children_cpu()
        settings = os.environ | {"ONTOKIT_HOME": home, "ONTOKIT_DB": ""}
        subprocess.run(words, env=settings, check=True, capture_output=True)
        seconds = time.perf_counter() - start, children_cpu() - cpu
        return read_mapping(output).entries, *seconds


def children_cpu():
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def is_cited(target, codes):
    """Take a heading and its unspecified subcode, such as J18 and J18.9, as one."""

    def heading(code):
        return re.sub(r"\.90?$|(?<=\.\d)9$", "", code)

    return (target.system, heading(target.code)) in {(s, heading(code)) for s, code in codes}


def print_accuracy(title, entries, names):
    offered = {entry.value: entry.targets or entry.candidates for entry in entries}
    first = five = category = 0
    for name, codes in names.items():
        found = offered.get(name, ())
        categories = {(system, code.partition(".")[0]) for system, code in codes}
        first += any(is_cited(target, codes) for target in found[:1])
        five += any(is_cited(target, codes) for target in found[:5])
        category += any((t.system, t.code.partition(".")[0]) in categories for t in found[:1])
    systems = sorted({found[0].system for found in offered.values() if found})
    print(
        f"{title}: of {len(names)} names, first right {first / len(names):.1%}, "
        f"in the right category {category / len(names):.1%}, "
        f"among five {five / len(names):.1%}; first candidates from {', '.join(systems)}",
        flush=True,
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--doid", help="the Disease Ontology, as OBO")
    parser.add_argument("--part", choices=["test", "development"], default="test")
    parser.add_argument("--titles", type=int, default=0, help="how many long titles to time")
    parser.add_argument("--before", help="an earlier ontokit command to compare with")
    arguments = parser.parse_args()
    commands = {"before": arguments.before, "now": Path(sys.executable).with_name("ontokit")}
    with tempfile.TemporaryDirectory() as folder:
        runs = {when: (path, f"{folder}/{when}") for when, path in commands.items() if path}
        for run in runs.values():
            run_map(*run, ["asthma"])  # fills the mirror, which is not what is timed
        if arguments.doid:
            names = disease_names(arguments.doid, arguments.part)
            for when, run in runs.items():
                print_accuracy(when, run_map(*run, names)[0], names)
            for system in sorted(SYSTEMS):
                entries = run_map(*runs["now"], names, f"text:{system}")[0]
                print_accuracy(f"now, to {system}", entries, names)
        for kind, titles in long_titles(arguments.titles).items() if arguments.titles else ():
            cpu = {}
            for when, run in runs.items():
                _, elapsed, cpu[when] = run_map(*run, titles)
                print(f"{len(titles):,} titles {kind}, {when}: ", end="")
                print(f"{elapsed:.1f} s, {cpu[when]:.1f} s of CPU", flush=True)
            if "before" in cpu:
                print(f"{cpu['now'] / cpu['before']:.3f} of the CPU time before")


if __name__ == "__main__":
    main()
