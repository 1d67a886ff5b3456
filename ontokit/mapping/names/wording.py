"""The words of a name, and other ways to put it: shorthand written out, the parts of a list."""

import re
from functools import lru_cache

from ontokit.mirror.words import normal_words

NEGATED = "-"  # before a word that a name rules out, as "without coma" does

_MOST_PARTS = 8

# Classifications use neither abbreviations nor lay words. These only ever bring candidates.
_SHORTHAND = {
    "adhd": "attention deficit disorder with hyperactivity",
    "af": "atrial fibrillation",
    "afib": "atrial fibrillation",
    "aki": "acute kidney failure",
    "als": "amyotrophic lateral sclerosis",
    "ami": "acute myocardial infarction",
    "ards": "acute respiratory distress syndrome",
    "arthritis": "osteoarthritis",
    "bph": "hyperplasia of prostate",
    "cad": "coronary atherosclerosis",
    "chd": "ischemic heart disease",
    "chf": "congestive heart failure",
    "ckd": "chronic kidney disease",
    "copd": "chronic obstructive pulmonary disease",
    "coronary artery disease": "coronary atherosclerosis",
    "cva": "cerebral infarction",
    "dm": "diabetes mellitus",
    "dvt": "deep vein thrombosis",
    "esrd": "end stage renal disease",
    "flu": "influenza",
    "gerd": "esophageal reflux",
    "gi": "gastrointestinal",
    "heart attack": "acute myocardial infarction",
    "hf": "heart failure",
    "htn": "essential hypertension",
    "ibd": "noninfectious enteritis and colitis",
    "ibs": "irritable bowel syndrome",
    "ihd": "ischemic heart disease",
    "mi": "acute myocardial infarction",
    "oa": "osteoarthritis",
    "osa": "obstructive sleep apnea",
    "pad": "peripheral vascular disease",
    "pe": "pulmonary embolism",
    "ptsd": "posttraumatic stress disorder",
    "pvd": "peripheral vascular disease",
    "ra": "rheumatoid arthritis",
    "sle": "systemic lupus erythematosus",
    "stroke": "cerebral infarction",
    "t1dm": "type 1 diabetes mellitus",
    "t2dm": "type 2 diabetes mellitus",
    "tb": "tuberculosis",
    "tia": "transient cerebral ischemia",
    "uti": "urinary tract infection",
}
_ANY_SHORTHAND = re.compile(rf"\b({'|'.join(_SHORTHAND)})\b", re.IGNORECASE | re.ASCII)

# English and Latin or Greek for one thing, and words that classifications use for one another.
_EQUIVALENTS = """
    kidney renal, liver hepatic, heart cardiac, lung pulmonary, stomach gastric, brain cerebral,
    skin cutaneous, eye ocular, mouth oral, nose nasal, womb uterus uterine, bowel intestine,
    spine spinal vertebra, tooth teeth dental, vein venous, throat pharynx, foot feet,
    1 i, 2 ii, 3 iii,
    broken fracture, bleed bleeding hemorrhage, clot thrombosis, stone calculus, ache pain,
    blocked blockage obstruction, enlarged hypertrophy, tumor tumour neoplasm,
    disease disorder syndrome condition problem, addiction dependence, inherited hereditary familial
"""
EQUIVALENTS = {
    word: [other for other in group if other != word]
    for group in map(normal_words, _EQUIVALENTS.split(","))
    for word in group
}
_MALIGNANT = re.compile(r"\b(\w*carcinoma|cancer|malignancy)s?\b", re.IGNORECASE)
_EXCESS = re.compile(r"\b(?:(high|raised|overactive)|low|underactive) (\w+)", re.IGNORECASE)

_BRACKETS = re.compile(r"[(\[]([^()\[\]]*)[)\]]")
_NEGATION = re.compile(r"\b(?:without|w/o|except|excluding|other than|not|no)\b")
_DEFAULT = re.compile(r"^\s*(unspecified|uncomplicated)\b|\bunspecified\s*$")
_BETWEEN_PARTS = re.compile(r"\s+(?:and/or|or|and|&|\+)\s+|[;,]|(?<!\b[cswh])/", re.IGNORECASE)

Words = tuple[str, ...]


def spaced(label: str) -> str:
    """Return a column's name, such as back_pain or BackPain, as words."""
    return re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", label).replace("_", " ")


def words_of(name: str) -> tuple[Words, Words]:
    """Return the words that narrow a name's meaning, and those that do not.

    As in ICD, words in brackets do not. Nor do ", unspecified organism" and "without coma".
    """
    name = name.lower().replace("non-", "non").replace("other and unspecified", "")
    essential: Words = ()
    optional: Words = ()
    if "(" in name or "[" in name:
        for aside in _BRACKETS.findall(name):
            optional += sum(_clause_words(aside, False), ())
        name = _BRACKETS.sub(" ", name)
    for clause in name.split(","):
        stated, rest = _clause_words(clause, bool(essential))
        essential += stated
        optional += rest
    return (essential, optional) if essential else (optional, ())


@lru_cache(maxsize=1 << 16)  # most of a title repeats its parent's
def _clause_words(clause: str, follows: bool) -> tuple[Words, Words]:
    stated, *denied = _NEGATION.split(clause)
    words = tuple(normal_words(stated))
    negated = tuple(NEGATED + word for part in denied for word in normal_words(part))
    return ((), words + negated) if follows and _DEFAULT.search(stated) else (words, negated)


def rewordings(name: str) -> list[str]:
    """Return the name, then what it may stand for in a classification's words."""
    longer = _ANY_SHORTHAND.sub(lambda match: _SHORTHAND[match[1].lower()], name)
    malignant = _MALIGNANT.sub("malignant neoplasm", longer)
    prefixed = _EXCESS.sub(lambda match: ("hyper" if match[1] else "hypo") + match[2], longer)
    return list(dict.fromkeys([name, longer, malignant, prefixed]))


def parts_of(label: str) -> list[str]:
    """Return the conditions that a compound label lists, or none if it is not one."""
    parts = [part.strip() for part in _BETWEEN_PARTS.split(label) if part.strip()]
    if not 1 < len(parts) <= _MOST_PARTS:
        return []
    # "Arthritis of hip or knee" is about arthritis of the knee, not about the knee.
    shared = re.match(r".+ (of|in) (the )?", parts[0], re.IGNORECASE)
    if shared and all(len(part.split()) == 1 for part in parts[1:]):
        return [parts[0], *(shared[0] + part for part in parts[1:])]
    return parts
