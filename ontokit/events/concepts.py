"""Which of a table's codes lie at or under the codes, ranges and concepts that `has` names."""

import re
from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from learner.errors import InputError
from learner.progress import log
from ontokit.events.design import CohortDesign
from ontokit.events.omop import OmopSource
from ontokit.events.spellings import WrittenCode, in_letter_case, names_era, of_other_era
from ontokit.hierarchy import followed_sources, nodes_named, nodes_under
from ontokit.mapping import read_mapping, read_values
from ontokit.mapping.reader import UNPLACED
from ontokit.mapping.systems import code_system
from ontokit.mirror import Database, Mirror, open_mirror, split_node
from ontokit.mirror.codes import valid_codes


@dataclass
class CodeMatcher:
    design: CohortDesign
    db: Database
    mapping: Path | None
    omop: OmopSource | None
    _nodes: dict[str, dict[WrittenCode, tuple[str, ...]]] = field(default_factory=dict)

    def under(
        self, terms: list[str], values: Counter[WrittenCode], events: str
    ) -> set[WrittenCode]:
        """Return those values of the table `events` that lie at or under any of the terms."""
        systems = {system for system, _ in values}
        found: set[WrittenCode] = set()
        for term in terms:
            if self.omop and self.design.tables[events].columns_and_system()[1] == "omop":
                own = self._under_omop(self.omop, term, values)
            else:
                own = self._under(term, values, events)
            if systems in ({"plain"}, {"prefix"}):
                own = in_letter_case(own, term, values, self.design.tables[events], events)
            if not own:
                log.warning(f"No event in {events} has {term}.")
            found |= own
        for system in sorted(systems - {system for system, _ in found}):
            if code_system(system).other_era in systems and not names_era(terms, system):
                self.design.stop_unless_accepted(
                    "one_era",
                    f"The events {events} hold {system} codes too, and has = {' or '.join(terms)} "
                    "names none of them. Name the codes of both eras, or a group such as ccs:108.",
                )
        return found

    def check_eras(self, values: Counter[WrittenCode], events: str) -> None:
        """Stop if codes of one ICD era would be read as the other's, and so match nothing."""
        if stray := of_other_era(values, lambda system: valid_codes(self._mirror, system)):
            system, code = stray
            section = self.design.tables[events]
            mend = (
                f"Check its {'system_column' if section.system_column else 'icd10_from'}."
                if section.spans_eras
                else "For a table of both eras, give its section system_column, or icd10_from = "
                f'2015-10-01. For one era, write codes = "COLUMNS:{code_system(system).other_era}".'
            )
            self.design.stop_unless_accepted(
                "other_era",
                f"The events {events} hold {code_system(system).other_era} codes, such as {code}, "
                f"that would be read as {system}. {mend}",
            )

    @cached_property
    def _mirror(self) -> Mirror:
        return open_mirror(self.db)

    def _under(self, term: str, values: Counter[WrittenCode], events: str) -> set[WrittenCode]:
        if values and events not in self._nodes:
            earlier = read_mapping(self.mapping) if self.mapping else None
            counts = dict(sorted(values.items()))
            try:
                self._nodes[events] = read_values(
                    self._mirror, counts, name=events, earlier=earlier
                )
            except InputError as error:  # a design has keys where the other commands have flags
                raise InputError(re.sub(r"--codes '(.+?)'", r'codes = "\1"', str(error))) from error
        read = self._nodes.get(events, {})
        held = {node for nodes in read.values() for node in nodes if not node.endswith(UNPLACED)}
        chosen = _nodes_under(self._mirror, term, held) if held else set()
        return {value for value, nodes in read.items() if not chosen.isdisjoint(nodes)}

    def _under_omop(
        self, omop: OmopSource, term: str, values: Counter[WrittenCode]
    ) -> set[WrittenCode]:
        concept = term.lower().removeprefix("omop:")
        below = omop.descendants(concept)
        if not below and ("omop", concept) not in values and omop.has_ancestors():
            raise InputError(
                f"has = {term} is neither in those events nor an ancestor in CONCEPT_ANCESTOR. "
                "Give the concept_id of a standard concept."
            )
        if not below and 2 * omop.count_in_hierarchy([code for _, code in values]) < len(values):
            fault = "lacks most concepts of those events" if omop.has_ancestors() else "is empty"
            self.design.stop_unless_accepted(
                "no_ancestors",
                f"CONCEPT_ANCESTOR {fault}, so has = {term} would miss the concepts under it. "
                "Fill that table from Athena's download.",
                "To match the id alone",
            )
        return {("omop", code) for code in below | {concept}} & values.keys()


def _nodes_under(mirror: Mirror, term: str, held: set[str]) -> set[str]:
    """Return the nodes, among those that a table holds, that lie at or under a term."""
    systems = {code[0] for node in held if (code := split_node(node))}
    if "icd9cm" in systems and re.fullmatch(r"\d\d?\.\d+", term):
        term = "0" * (3 - term.index(".")) + term  # 38.9 is 038.9
    try:
        nodes = nodes_named(mirror, term, followed_sources(mirror, ()), held)
    except InputError as error:
        raise InputError(f"In has: {error}") from error
    if prefixes := tuple(node for node in nodes if node.startswith("prefix:")):
        return {node for node in held if node.startswith(prefixes)}
    found = nodes_under(mirror, nodes, followed_sources(mirror, {*held, *nodes})) & held
    if found or all(map(split_node, nodes)):
        return found
    # A concept may be known only to sources other than those of the codes.
    return nodes_under(mirror, nodes, followed_sources(mirror, ())) & held
