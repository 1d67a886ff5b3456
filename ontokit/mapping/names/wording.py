"""The words of a name, and other ways to put it: shorthand written out, the parts of a list."""

import re
from functools import lru_cache

from ontokit.mapping.names.everyday import condition_named
from ontokit.mirror.words import normal_words

NEGATED = "-"  # before a word that a name rules out, as "without coma" does

_MOST_PARTS = 8

# Shorthand for a part of a name. That for whole conditions is in common_conditions.csv.
_SHORTHAND = {
    "abd": "abdominal",
    "ac": "acute",
    "bilat": "bilateral",
    "bp": "blood pressure",
    "ca": "cancer",
    "chr": "chronic",
    "cns": "central nervous system",
    "d/o": "disorder",
    "dis": "disease",
    "dz": "disease",
    "etoh": "alcohol",
    "fhx": "family history",
    "fx": "fracture",
    "gi": "gastrointestinal",
    "hep": "hepatitis",
    "infxn": "infection",
    "insuff": "insufficiency",
    "lt": "left",
    "pulm": "pulmonary",
    "resp": "respiratory",
    "rt": "right",
    "synd": "syndrome",
}
_ANY_SHORTHAND = re.compile(rf"\b({'|'.join(_SHORTHAND)})\b", re.IGNORECASE | re.ASCII)

# English and Latin or Greek for one thing, and words that classifications use for one another.
_EQUIVALENTS = """
    kidney renal, liver hepatic, heart cardiac, lung pulmonary, stomach gastric, brain cerebral,
    skin cutaneous, eye ocular, mouth oral, nose nasal, womb uterus uterine, bowel intestine,
    spine spinal vertebra, tooth teeth dental, vein venous, throat pharynx pharyngeal, foot feet,
    larynx laryngeal, spleen splenic, penis penile, testis testicle testicular, ovary ovarian,
    anus anal, ileum ileal, ear auditory aural otic, bone osseous, joint articular,
    muscle muscular, nerve neural, bile biliary, tongue lingual, lip labial, gum gingival,
    eyelid palpebral lid, chest thorax thoracic, rectum rectal, pelvis pelvic, cervix cervical,
    breast mammary, bladder vesical, thymus thymic, meninges meningeal, appendix appendiceal,
    urogenital genitourinary, newborn neonatal, fetus fetal, child childhood juvenile infantile,
    fungal mycosis mycotic, virus viral, candida candidal candidiasis moniliasis, alcohol ethanol,
    1 i, 2 ii, 3 iii, 4 iv, 5 v,
    regurgitation insufficiency incompetence, stenosis stricture narrowing, palsy paralysis paresis,
    absence agenesis aplasia, infection infectious infestation, radiation irradiation,
    postoperative postprocedural postsurgical, senile age, angioma hemangioma, swelling edema,
    hyperfunction overactivity, vasculitis angiitis,
    arthritis osteoarthritis, tendinitis tendonitis, injury trauma,
    broken fracture, bleed bleeding hemorrhage, clot thrombosis, stone calculus, ache pain,
    blocked blockage obstruction, enlarged hypertrophy, tumor tumour neoplasm,
    disease disorder syndrome condition problem dysfunction,
    addiction dependence, inherited hereditary familial
"""
EQUIVALENTS = {
    word: [other for other in group if other != word]
    for group in map(normal_words, _EQUIVALENTS.split(","))
    for word in group
}
_MALIGNANT = re.compile(r"\b(\w*carcinoma|cancer|malignancy)s?\b", re.IGNORECASE)
_EXCESS = re.compile(r"\b(?:(high|raised|overactive)|low|underactive) (\w+)", re.IGNORECASE)

_WORD_AND_NUMBER = re.compile(r"\b([^\W\d]\w*?)(\d*)\b")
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


def written_out(name: str) -> str:
    """Return a name with its shorthand written out: "breast cancer" for "breast ca"."""
    return _ANY_SHORTHAND.sub(lambda match: _SHORTHAND[match[1].lower()], name)


def rewordings(name: str) -> list[str]:
    """Return the name, then what it may stand for in a classification's words."""
    longer = _WORD_AND_NUMBER.sub(_unabbreviated, written_out(name))
    clinical = found[0].title if (found := condition_named(longer)) else longer
    malignant = _MALIGNANT.sub("malignant neoplasm", longer)
    prefixed = _EXCESS.sub(lambda match: ("hyper" if match[1] else "hypo") + match[2], longer)
    return list(dict.fromkeys([name, longer, clinical, malignant, prefixed]))


def _unabbreviated(word: re.Match[str]) -> str:
    """Write out an abbreviation, also before a number: CKD3. "All" and "as" are plain words."""
    for short, number in [(word[0], ""), (word[1], word[2])]:
        if (found := condition_named(short)) and short.upper() in found[0].names:
            return f"{found[0].title} {number}".strip() if found[1] or short.isupper() else word[0]
    return word[0]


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
