"""Other ways to put a label: the parts of a compound, and a clinic's shorthand written out."""

import re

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
    "cancer": "malignant neoplasm",
    "chd": "ischemic heart disease",
    "chf": "congestive heart failure",
    "ckd": "chronic kidney disease",
    "copd": "chronic obstructive pulmonary disease",
    "coronary artery disease": "coronary atherosclerosis",
    "cva": "cerebral infarction",
    "diabetes": "diabetes mellitus",
    "dm": "diabetes mellitus",
    "dvt": "deep vein thrombosis",
    "esrd": "end stage renal disease",
    "flu": "influenza",
    "gerd": "esophageal reflux",
    "heart attack": "acute myocardial infarction",
    "heart condition": "heart disease",
    "heart conditions": "heart disease",
    "hf": "heart failure",
    "high blood pressure": "essential hypertension",
    "high cholesterol": "hypercholesterolemia",
    "htn": "essential hypertension",
    "hypertension": "essential hypertension",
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
_BETWEEN_PARTS = re.compile(r"\s+(?:and/or|or)\s+|[;,]|(?<!\b[cswh])/", re.IGNORECASE)


def spaced(label: str) -> str:
    """Return a column's name, such as back_pain or BackPain, as words."""
    return re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", label).replace("_", " ")


def written_out(label: str) -> str:
    def longer(match: re.Match[str]) -> str:
        words = _SHORTHAND[match[1].lower()]
        return match[1] if words in label.lower() else words

    return _ANY_SHORTHAND.sub(longer, label)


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
