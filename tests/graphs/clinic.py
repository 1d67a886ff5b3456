"""A synthetic graph of patients, with a rule planted two links and a superclass away."""

import random

import pandas as pd

EX = "http://example.org/"
HEAD = f"""PREFIX : <{EX}> PREFIX rdfs: <http://www.w3.org/2000/01/rdf-schema#>
PREFIX xsd: <http://www.w3.org/2001/XMLSchema#>
"""
CLASSES = ["Selective", "Unselective", "Statin", "Diuretic", "Opioid", "Steroid"]
DRUGS = """:Selective rdfs:subClassOf :C07 . :Unselective rdfs:subClassOf :C07 .
:C07 rdfs:label "Betablocker"@de, "beta blocker"@en ; rdfs:subClassOf :Cardiac .
:Statin rdfs:subClassOf :Cardiac . :Diuretic rdfs:subClassOf :Cardiac .
""" + "".join(f":d{i} :contains :s{i} . :s{i} a :{CLASSES[i % 6]} .\n" for i in range(24))


def turtle(folder, text, name="graph.ttl"):
    (folder / name).write_text(HEAD + text, encoding="utf-8")
    return folder / name


def listed(*names):
    return pd.DataFrame({"node": list(names)})


def clinic(folder, size=200, seed=0, noise=0.05, more=lambda i, fell: "", name="graph.ttl"):
    """Write the graph, and return its path and the labelled nodes."""
    rng, lines, fell = random.Random(seed), [DRUGS], []
    for i in range(size):
        drugs = rng.sample(range(24), rng.randrange(4))
        fell.append(any(drug % 6 < 2 for drug in drugs) != (rng.random() < noise))
        lines += [f':p{i} a :Patient ; :age {rng.randrange(40, 90)} ; :sex "{rng.choice("fm")}" .']
        lines += [f":p{i} :takes :d{drug} ." for drug in drugs]
        pulses = (rng.randrange(600, 620) / 10 for _ in range(rng.randrange(4)))
        lines += [f":p{i} :hasVisit [ a :Visit ; :pulse {pulse} ] ." for pulse in pulses]
        lines += [f":gp{i % 7} :treats :p{i} .", more(i, fell[-1])]
    nodes = listed(*(f"p{i}" for i in range(size)))
    return turtle(folder, "\n".join(lines), name), nodes.assign(
        fell=[("no", "yes")[f] for f in fell]
    )
