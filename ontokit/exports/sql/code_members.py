"""The tables of the exported SQL that take a value to the concepts that it lies under."""

from collections.abc import Sequence
from itertools import groupby
from operator import itemgetter
from string import ascii_uppercase, digits

from learner.rules.model import Model
from ontokit.exports.sql import syntax as sql
from ontokit.mapping.systems.unlisted import longest_prefix
from ontokit.mirror import split_node
from ontokit.predictor.code_lookup import (
    Lookup,
    identity,
)

REJECTED = 0  # in the place of a concept's number
_NO_CONCEPT = 0  # the kind of a value that is in no rule
_DOTLESS = "REPLACE(spelling, '.', '')"


def _only(text: str, characters: str) -> str:
    return f"LTRIM({text}, {sql.literal(characters)}) = ''"


# The twins of each system's `later_shape`, as far as the look-up of a start does not check it.
_GOES_BY_START = {
    "prefix": "1 = 1",
    "icd10pcs": "LENGTH(spelling) = 7 AND "
    + _only("spelling", digits + ascii_uppercase.replace("I", "").replace("O", "")),
    "icd10cm": f"""LENGTH({_DOTLESS}) <= 7 AND {_only(_DOTLESS, digits + ascii_uppercase)}
      AND spelling IN ({_DOTLESS}, SUBSTR({_DOTLESS}, 1, 3) || '.' || SUBSTR({_DOTLESS}, 4))
      AND NOT (LENGTH({_DOTLESS}) IN (4, 5) AND {_only(f"SUBSTR({_DOTLESS}, 2)", digits)}
        AND (spelling LIKE 'V%' OR spelling NOT LIKE '%.%' AND (
          SUBSTR(spelling, 1, 2) IN ('E8', 'E9') OR SUBSTR(spelling, 1, 3) IN ('E00', 'E01', 'E02')
        )))""",
}


class MemberTables:
    """The rows that take a value to its concepts. A `kind` numbers a set of concepts."""

    def __init__(self, model: Model, concepts: dict[str, int], lookups: dict[str, Lookup]) -> None:
        self._under: dict[str, tuple[int, ...]] = {}
        for concept, number in concepts.items():
            for node in model.schema.hierarchy.below(concept):
                self._under[node] = (*self._under.get(node, ()), number)
        self.kinds: dict[tuple[int, ...], int] = {(): _NO_CONCEPT, (REJECTED,): _NO_CONCEPT + 1}
        self.spellings: list[tuple[str, str, int, str]] = []
        """A system, a spelling, a kind, and the `identity` of its code unless that is its own."""
        self.starts: list[tuple[str, str, int]] = []
        """A system, the first characters of any other spelling, and a kind. The longest holds."""
        for system, found in lookups.items():
            self._add(system, found)

    def _kind(self, nodes: Sequence[str]) -> int:
        """Number the concepts of one node. A rejected or excluded value has no node."""
        numbers = self._under.get(nodes[0], ()) if nodes else (REJECTED,)
        return self.kinds.setdefault(numbers, len(self.kinds))

    def _add(self, system: str, found: Lookup) -> None:
        starts: dict[str, int] = {}
        for start, nodes in sorted({**found.prefixes, **found.headings}.items()):
            if self._kind(nodes) != starts.get(longest_prefix(start, starts), _NO_CONCEPT):
                starts[start] = self._kind(nodes)
        self.starts += [(system, *pair) for pair in starts.items()]
        for spelling, read in found.read.items():
            for node in found.members.get(spelling, ()):
                code = identity(*split_node(node) or ("cui", node))
                other = code if code != identity(system, spelling) else ""
                self.spellings.append((system, spelling, self._kind([node]), other))
            if read == ():
                self.spellings.append((system, spelling, self._kind(()), ""))
            elif spelling not in found.members and longest_prefix(
                spelling.replace(".", ""), starts
            ):
                self.spellings.append((system, spelling, _NO_CONCEPT, ""))

    def steps(self, name: str, legend: list[str], counts: bool) -> list[str]:
        members = [(kind, number) for numbers, kind in self.kinds.items() for number in numbers]
        spellings = [row if counts else row[:3] for row in self.spellings or [("", "", 0, "")]]
        tables = {
            "members (kind, concept)": (
                f"The concepts of each kind of value. A rejected value has {REJECTED}.",
                "".join(f"  {sql.comment(line)}\n" for line in legend) + sql.values(members),
            ),
            f"spellings (code_system, spelling, kind{', code' * counts})": (
                "The kind of each of these values.",
                by_system(spellings),
            ),
            "starts (code_system, stem, kind)": (
                "Any other code is of the kind of the longest of these that it starts with.",
                by_system(self.starts),
            ),
        }
        return [sql.step(f"{name}_{head}", *table) for head, table in tables.items() if table[1]]

    def joins(self, name: str) -> str:
        """Return the joins that give each value `v` its spelling `s` and its concepts `m`."""
        lengths = sorted({len(start) for _, start, _ in self.starts}, reverse=True)
        joins = [f"{name}_spellings s ON s.spelling = v.spelling AND s.code_system = v.code_system"]
        joins += [
            f"{name}_starts s{n} ON s{n}.stem = SUBSTR(v.stem, 1, {n}) "
            f"AND s{n}.code_system = v.code_system"
            for n in lengths
        ]
        kinds = ", ".join(["s.kind", *(f"s{n}.kind" for n in lengths), str(_NO_CONCEPT)])
        joins.append(f"{name}_members m ON m.kind = COALESCE({kinds})")
        return "".join(f"\n  LEFT JOIN {join}" for join in joins)


def by_system(rows: Sequence[Sequence[str | int]]) -> str:
    """Return a query for rows that start with a system, which is written once for all of them."""
    return "\n  UNION ALL\n".join(
        f"  SELECT CAST({sql.literal(str(system))} AS TEXT), own.* FROM (\n"
        f"{sql.values(row[1:] for row in own)}) AS own"
        for system, own in groupby(rows, itemgetter(0))
    )


def stems_step(name: str, systems: set[str]) -> str:
    """Return a step that adds `stem`, the dotless code, to values that may match by prefix."""
    cases = "".join(
        f"\n      WHEN code_system = {sql.literal(system)} AND {_GOES_BY_START[system]}"
        f"\n      THEN {_DOTLESS}"
        for system in sorted(systems)
    )
    query = sql.select(["*", f"CASE{cases} END AS stem"], f"FROM {name}_values")
    return sql.step(f"{name}_stems", "Each value that has the shape of a code.", query)
