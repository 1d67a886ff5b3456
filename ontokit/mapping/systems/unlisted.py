"""Systems with no list of valid codes: any well-formed value is one."""

import re
from collections.abc import Container, Iterable, Set
from typing import ClassVar

from ontokit.mapping import flags
from ontokit.mapping.systems.base import CodeFormat, CodeSystem, Counts, whole_number
from ontokit.mapping.systems.icd import Icd10

PREFIX = "prefix:"
LATER = "+"  # in icd10cm:I42.0+I4200, which counts under I42.0 but is a code of its own
_ENOUGH_CELLS = 30


class Plain(CodeSystem):
    """Any codes, with no hierarchy. Its `codes` are only the common ones of the training data."""

    listed = False
    has_concepts = False

    def infer_format(self, counts: Counts) -> CodeFormat:
        """Infer that the codes were saved as floats if every dotted one ends in .0."""
        return CodeFormat(floats=all(whole_number(s) for s in counts if "." in s))

    def describe(self) -> str:
        return ""

    def matches(self, spelling: str) -> list[str]:
        code = (self.format.floats and whole_number(spelling)) or spelling
        return [code] if self.shape.fullmatch(code) else []

    def is_common(self, code: str) -> bool:
        return code in self.codes

    def format_change(self, counts: Counts, decided: Set[str]) -> str | None:
        cells = sum(counts.values())
        common = sum(n for s, n in counts.items() if any(map(self.is_common, self.matches(s))))
        if not self.codes or cells < _ENOUGH_CELLS or common * 20 > cells:
            return None
        return (
            f"only {common:,} of {cells:,} cells hold a code that was common in training, such as "
            f"{min(self.codes)}. Check that they are of the same system, and written alike."
        )


class Exact(Plain):
    """Any codes in which letter case counts, as it does in Read codes."""

    folds_case = False


class Prefix(Plain):
    """Any codes, each under its prefixes: I500 is under I50, I5 and I."""

    replaced: ClassVar = {".": "", ",": "", " ": ""}
    before = Icd10.before
    after = Icd10.after

    def is_common(self, code: str) -> bool:
        return bool(longest_prefix(code, self.codes))

    def repairs(self, raw: str, spelling: str, code: str) -> list[str]:
        return [flags.TIDIED] * (raw.replace(".", "") != code)


class OmopIds(Plain):
    """OMOP's concept ids. The mirror has millions, which no model could carry."""

    shape = re.compile(r"[1-9][0-9]{0,17}")
    has_concepts = True
    no_code = ("0", "0.0")  # OMOP's "No matching concept"

    def infer_format(self, counts: Counts) -> CodeFormat:
        return CodeFormat(floats=True)


def longest_prefix(text: str, known: Container[str]) -> str:
    return next((text[:end] for end in range(len(text), 0, -1) if text[:end] in known), "")


def under_prefixes(nodes: Iterable[str], known: Container[str]) -> list[str]:
    """Replace each later code by its heading, and each `prefix` code by its longest `known` one."""

    def nearest(node: str) -> str:
        if node.startswith(PREFIX):
            return longest_prefix(node, known) or node
        return heading_in(node) or node

    return list(map(nearest, nodes))


def heading_in(node: str) -> str:
    """Return the node of a later code's heading, and nothing for any other node."""
    is_later = LATER in node and node.startswith(("icd10cm:", "icd10pcs:")) and node[-1].isalnum()
    return node.partition(LATER)[0] if is_later else ""
