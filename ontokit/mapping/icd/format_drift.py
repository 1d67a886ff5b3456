"""Notice when a later file was not written like the one that a verdict was reached on."""

from collections.abc import Set
from dataclasses import replace

from ontokit.mapping.icd.code_format import infer_format, is_heading, may_be_clipped
from ontokit.mapping.icd.codebook import Codebook, other_era
from ontokit.mapping.icd.spelling import ICD, paddings, with_zeros

_FIX = "Write the codes as in the training data, or with their dots."


def contradictions(book: Codebook, spellings: Set[str], decided: Set[str]) -> list[str]:
    """Return the ways in which these spellings belie the codebook's verdict."""
    if book.system not in ICD:
        return []
    found = [_other_era(book, spellings - decided), _other_habit(book, spellings, decided)]
    return [doubt for doubt in found if doubt]


def _other_era(book: Codebook, spellings: Set[str]) -> str | None:
    strangers = [spelling for spelling in spellings if not book.read(spelling).options]
    era = other_era(book.system, strangers, len(spellings) - len(strangers))
    if not era:
        return None
    return (
        f"some values look like {era} codes, but the model reads {book.system}: "
        "those that both systems have, such as E871, may be misread."
    )


def _other_habit(book: Codebook, spellings: Set[str], decided: Set[str]) -> str | None:
    then, now = book.verdict, infer_format(book.system, spellings, book.codes)
    # A file that shows no habit, such as a single patient's, belies nothing.
    dots = then.dots if now.dots == "unknown" else now.dots
    zeros = then.zeros if now.zeros == "unknown" and now.dots != "dotted" else now.zeros
    fresh = replace(book, verdict=replace(now, dots=dots, zeros=zeros))
    changed = [s for s in spellings if set(fresh.matches(s)) != set(book.matches(s))]
    belied = (then.dots, then.zeros, then.floats) != (dots, zeros, now.floats)
    if belied and (misread := [s for s in changed if s in decided or _differs(book, fresh, s)]):
        return (
            f"the codes are written differently ({fresh.verdict}) from the training data's "
            f"({then or 'no habit seen'}), so {_some(misread)} may be misread. {_FIX}"
        )
    if then.billable and now.clipped and not then.clipped:
        headings = [s for s in spellings if may_be_clipped(with_zeros(book.system, s), book.codes)]
        return (
            f"trailing zeros may have been lost: {_some(headings)} can only be read as headings, "
            "and miss rules about their subcodes. Export the codes as text."
        )
    if then.billable and then.zeros == "kept" and now.zeros != "kept":
        shortened = [s for s in spellings - decided if _hides_a_zero(book, s)]
        if shortened:
            return f"leading zeros may have been lost, so {_some(shortened)} may be misread. {_FIX}"
    return None


def _differs(book: Codebook, fresh: Codebook, spelling: str) -> bool:
    then, now = book.read(spelling), fresh.read(spelling)
    return then.choice != now.choice or len(now.options) > len(then.options)


def _hides_a_zero(book: Codebook, spelling: str) -> bool:
    """Whether this is a heading, in data that avoids them, and is a subcode with a zero added."""
    codes = [code for code in paddings(book.system, spelling) if code in book.codes]
    if "." in spelling or spelling.startswith("0") or len(codes) < 2:
        return False
    return is_heading(codes[0], book.codes) and not is_heading(codes[-1], book.codes)


def _some(spellings: list[str]) -> str:
    rest = f" and {len(spellings) - 3:,} more" if len(spellings) > 3 else ""
    return ", ".join(sorted(spellings)[:3]) + rest
