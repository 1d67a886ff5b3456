"""Synthetic hospital stays whose outcome follows two known rules."""

import random

import pandas as pd

ISCHEMIC = ["41001", "41071", "4111", "412", "4139", "41401"]
PNEUMONIA = ["481", "4821", "486", "4870"]
OTHER = [
    "0389",
    "25000",
    "2724",
    "311",
    "4019",
    "4280",
    "49390",
    "5849",
    "5990",
    "7802",
    "V667",
    "V5861",
]


def stays(size=900, seed=0):
    """`died` is yes for ischemic heart disease at 70 or more, and for pneumonia or influenza."""
    draw = random.Random(seed)
    rows = []
    for number in range(size):
        codes = draw.sample(OTHER, 2) + draw.choice([[], [], [], ISCHEMIC, ISCHEMIC, PNEUMONIA])
        codes = [*codes[:2], draw.choice(codes[2:] or [""])]
        draw.shuffle(codes)
        age = draw.randrange(40, 95)
        died = bool({*codes} & {*PNEUMONIA}) or (age >= 70 and bool({*codes} & {*ISCHEMIC}))
        rows.append(
            [f"P{seed}-{number // 2}", str(age), draw.choice("FM"), *codes, "yes" if died else "no"]
        )
    return pd.DataFrame(rows, columns=["patient", "age", "sex", "dx1", "dx2", "dx3", "died"])


DESIGN = {"codes": "dx*", "id": "patient"}
FLAGS = ["--target", "died=yes", "--codes", "dx*", "--id", "patient"]
TRUTH = {
    "[died = yes] <= [age >= 70] & [dx has Ischemic heart disease (410-414)]",
    "[died = yes] <= [dx has Pneumonia and influenza (480-488)]",
}
