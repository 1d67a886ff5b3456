"""What a concept is called in a rule, and which concepts a code, range or name stands for."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

from learner.data.hierarchy import Hierarchy
from learner.data.schema import Attribute
from learner.errors import InputError
from learner.progress import log
from ontokit.dataset.build import Dataset
from ontokit.dataset.concepts import Concept
from ontokit.dataset.ontology import concept_label
from ontokit.dataset.spec import DataSpec
from ontokit.hierarchy import (
    ancestry,
    concept_of,
    descendants,
    followed_sources,
    named_node,
    nodes_named,
    own_codes,
)
from ontokit.hierarchy.lookup.ranges import is_range
from ontokit.hierarchy.prefixes import sourceless
from ontokit.mapping import normalise
from ontokit.mapping.reader import UNPLACED
from ontokit.mirror import Mirror, open_mirror, split_node
from ontokit.mirror.systems import grouper_of

EXACTLY = "exactly "  # the code as it is recorded, without the codes under it
_TITLED = re.compile(r"(?s)(.+) \(([^()]+)\)")
_ERA = re.compile(r", ICD-\d+ only(?=\))| \(ICD-\d+ only\)")
_IDENTIFIER = re.compile(r"([A-Z\d_]+ )?[^\s,]+")  # such as 428, S00-T88, icd10cm:I50 or CCS 108


def distinctly_named(concepts: Mapping[str, Concept], dataset: Dataset) -> dict[str, Concept]:
    """Rename each concept whose label would be read back as another, or is an unmapped name."""
    hierarchy, recorded = dataset.ontology.hierarchy, dataset.ontology.recorded
    namesakes: dict[str, list[str]] = {hierarchy.name(node): [] for node in concepts}
    for node, name in hierarchy.names.items():
        if name in namesakes and not split_node(node):
            namesakes[name].append(node)

    def label(node: str, usual: str) -> str:
        code, codes = split_node(node), own_codes(hierarchy, node)
        if code and code[0] == "text" and node.endswith(UNPLACED):
            return _as_written(code[1].removesuffix(UNPLACED), dataset)
        if code:
            concept = _widened(hierarchy, node)
            wider = sum(bool(split_node(each)) for each in hierarchy.below(concept)) > 1
            return usual.replace(f"({codes}", f"({EXACTLY}{codes}") if wider else usual
        twins = (n for n in namesakes[hierarchy.name(node)] if own_codes(hierarchy, n) == codes)
        others = [hierarchy.below(twin) & recorded for twin in twins if twin != node]
        alike = all(members == hierarchy.below(node) & recorded for members in others)
        return usual if alike else f"{usual} ({node})"

    return {
        node: replace(concept, name=label(node, concept.name)) for node, concept in concepts.items()
    }


def _as_written(spelling: str, dataset: Dataset) -> str:
    own = (e for e in dataset.mapping.entries if normalise("text", e.value) == spelling)
    commonest = max(own, key=lambda entry: entry.cells, default=None)
    return commonest.value if commonest else spelling


def _widened(hierarchy: Hierarchy, node: str) -> str:
    """Return a code's concept, or the code itself if its concept is that of a wider group."""
    concept = concept_of(hierarchy, node)
    is_own = concept and own_codes(hierarchy, node) in own_codes(hierarchy, concept).split(", ")
    return concept if concept and is_own else node


@dataclass
class ConceptNames:
    """Reads what rules print, and what a user would type in its place."""

    dataset: Dataset
    spec: DataSpec

    def concepts(self, attribute: Attribute, text: str) -> tuple[str, ...]:
        """Return one concept, or several for a range of codes that no concept spans."""
        own = self.dataset.examples.sets(attribute.name).nodes
        concepts = self._read(attribute, _ERA.sub("", text), own)
        if not self._is_held(own, *concepts):
            log.warning(f"No row has {text} in {attribute.name}.")
        return concepts

    def _read(self, attribute: Attribute, text: str, own: Sequence[str]) -> tuple[str, ...]:
        labelled = [n for n in self._by_label.get(text, ()) if self._is_held(own, n)]
        if found := labelled or self._recorded(attribute, text, own):
            return (found[0],)
        if text in self._hierarchy and not split_node(text):
            return (text,)
        systems = sorted({code[0] for node in own if (code := split_node(node))})
        if titled := _TITLED.fullmatch(text):
            return (self._titled(titled, systems) or self._by_name(text, own),)
        is_code = "prefix" in systems or re.search(r"[\d:]|^[A-Z]+ ", text)
        if is_code and (is_range(text) or _IDENTIFIER.fullmatch(text.removeprefix(EXACTLY))):
            try:
                if is_range(text):
                    nodes = nodes_named(self._mirror, text, self._sources, own)
                    return tuple(self._checked(node, text, systems) for node in nodes)
                return (self._node(text, systems),)
            except InputError:
                if text.casefold() not in self._names:
                    raise
        return (self._by_name(text, own),)

    def _is_held(self, own: Sequence[str], *concepts: str) -> bool:
        return not self._hierarchy.below(*concepts).isdisjoint(own)

    @property
    def _hierarchy(self) -> Hierarchy:
        return self.dataset.ontology.hierarchy

    @cached_property
    def _mirror(self) -> Mirror:
        return open_mirror(self.spec.db)

    @cached_property
    def _sources(self) -> tuple[str, ...]:
        ontology = self.dataset.ontology
        return ontology.sources or followed_sources(
            self._mirror, ontology.recorded, self.spec.sources
        )

    @cached_property
    def _by_label(self) -> dict[str, list[str]]:
        """The nodes at or above the data's, with concepts before codes."""
        nodes = self._hierarchy.above(*self.dataset.ontology.recorded)
        found = defaultdict(list)
        for node in sorted(nodes, key=lambda node: (bool(split_node(node)), node)):
            found[concept_label(self._hierarchy, node)].append(node)
        return dict(found)

    @cached_property
    def _names(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for node, name in self._hierarchy.names.items():
            found[name.casefold()].append(node)
        return dict(found)

    def _recorded(self, attribute: Attribute, text: str, own: Sequence[str]) -> list[str]:
        """Return the node of a name or plain code that the column holds."""
        reader = self.dataset.encoder.codes[attribute.name].reader
        nodes = (
            reader.nodes(reader.system, text) if reader.system in ("text", "plain", "exact") else ()
        )
        if len(nodes) != 1 or nodes[0] not in own:
            return []
        return [_widened(self._hierarchy, nodes[0]) if split_node(nodes[0]) else nodes[0]]

    def _node(self, text: str, systems: list[str]) -> str:
        if text in self._hierarchy and not split_node(text):
            return text
        node = named_node(self._mirror, text.removeprefix(EXACTLY), self._sources, systems)
        return self._checked(node, text, systems)

    def _checked(self, node: str, text: str, systems: list[str]) -> str:
        """Return the concept of a node that a text names, if the column can hold it."""
        if (code := split_node(node)) and systems and code[0] not in systems and ":" not in text:
            raise InputError(f"{text} is a code of {code[0]}, not of {' or '.join(systems)}.")
        if text.startswith(EXACTLY) and self._hierarchy.children.get(node):
            raise InputError(f"{text} cannot be told apart from the codes under it.")
        return node if text.startswith(EXACTLY) else self._concept(node)

    def _concept(self, node: str) -> str:
        if not self.spec.ontology:
            if node not in self.dataset.ontology.recorded:
                raise InputError(
                    f"no row has {node} itself, and with --no-ontology nothing lies under it."
                )
            return node
        sab, attached = grouper_of(node), self.dataset.ontology.groupers
        if sab and node not in self._hierarchy and not any(node in each.tree for each in attached):
            raise InputError(
                f"the codes are not placed in the groups of {sab}. Add --sources {sab}."
            )
        if not split_node(node) or sourceless([node]) or node.endswith(UNPLACED):
            return node
        known = self._hierarchy
        if node not in known:
            known = ancestry(self._mirror, [node], self._sources)
        # Whether the concept is wider than the code shows only beside all its other codes.
        if (concept := concept_of(known, node)) and not self.spec.hierarchy:
            whole = descendants(self._mirror, [concept], self._sources)
            known = whole if node in whole else known
        return _widened(known, node)

    def _titled(self, titled: re.Match[str], systems: list[str]) -> str | None:
        """Read `Title (codes)`, and refuse it if the title and the codes disagree."""
        (title, codes), known = titled.groups(), self._hierarchy
        for code in codes.split(", "):
            with suppress(InputError):
                node = self._node(code, systems)
                break
        else:
            return None
        if node not in known and node not in known.names:
            known = ancestry(self._mirror, [node], self._sources)
        coded = [each for each in known.children.get(node, ()) if split_node(each)]
        titles = [concept_label(known, node), *map(known.name, [node, *coded])]
        if title.casefold() not in map(str.casefold, titles):
            raise InputError(
                f"{codes} is {known.name(node)!r}, not {title[:60]!r}. Write the code alone."
            )
        return node

    def _by_name(self, text: str, own: Sequence[str]) -> str:
        named = self._names.get(text.casefold(), [])
        named = [node for node in named if not split_node(node)] or named
        named = sorted(self._hierarchy.above(*own).intersection(named)) or named
        if len(named) > 1:
            labels = " or ".join(concept_label(self._hierarchy, node) for node in named[:4])
            raise InputError(f"{text} could be {labels}. Write one of those, or its code.")
        if not named:
            raise InputError(
                f"{text[:60]!r} is no code, range or concept's name here. Find the code with: "
                "ontokit show"
            )
        return named[0]
