"""Follow every path from the listed nodes, as products of sparse matrices."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from learner.data.examples import Indices, Mask
from learner.data.schema import PathStep
from learner.errors import InputError
from ontokit.graphs.store import Store, groups

MAX_PATHS = 1_000
MAX_ENDS = 200_000_000  # over all rows and paths
# A path passes a hub if it leads to more ends than these, for the average node or in all.
HUB_ENDS, HUB_TOTAL = 1_000, 50_000_000
# More peers than this share a sex or a hospital, not a household. Their number only restates
# the first link, and changes with the size of the graph.
PEERS = 10

Steps = tuple[PathStep, ...]
_NARROW = "Narrow them with --only or --exclude, which name predicates, or with fewer --links."


@dataclass(frozen=True)
class Reach:
    """Where a path leads from each listed node."""

    ends: Indices
    """The terms that some node reaches."""
    walks: csr_array
    """Nodes by `ends`: the number of ways to get there."""


def follow_paths(
    store: Store,
    nodes: Indices,
    predicates: Collection[str],
    links: int,
    is_wanted: Callable[[Steps], bool],
) -> tuple[dict[Steps, Reach], list[Steps]]:
    """Return where each path leads, and those skipped because they pass through a hub.

    The path with no steps leads to the node itself. No other path comes back to it.
    """
    steps, adjacent = _adjacency(store, predicates)
    listed = np.zeros(len(store.terms), bool)
    listed[nodes] = True
    everyone = np.arange(len(nodes))
    found: dict[Steps, Reach] = {(): _reach(everyone, nodes, np.ones(len(nodes)), len(nodes))}
    hubs, total = [], 0
    for length in range(links):
        for path, reach in [item for item in found.items() if len(item[0]) == length]:
            for step, onward in _onward(reach, adjacent):
                longer = (*path, steps[step])
                if _passes_hub(reach, onward, listed) and not is_wanted(longer):
                    hubs.append(longer)
                    continue
                walks = (reach.walks @ onward.walks).tocoo()
                ends = onward.ends[walks.col]
                if (away := ends != nodes[walks.row]).any():
                    total += int(away.sum())
                    found[longer] = _reach(
                        walks.row[away], ends[away], walks.data[away], len(nodes)
                    )
                if len(found) - 1 > MAX_PATHS:
                    raise InputError(f"There are over {MAX_PATHS:,} paths, the limit. {_NARROW}")
                if total > MAX_ENDS:
                    raise InputError(f"The paths have over {MAX_ENDS:,} ends, the limit. {_NARROW}")
    return found, hubs


@dataclass(frozen=True)
class _Adjacency:
    """The links of term i, in both directions, are those from `starts[i]` to `starts[i + 1]`."""

    starts: Indices
    steps: Indices
    targets: Indices


def _adjacency(store: Store, predicates: Collection[str]) -> tuple[list[PathStep], _Adjacency]:
    none: Indices = np.zeros(0, np.int32)
    steps, sources, targets = [], [none], [none]
    for predicate in predicates:
        subjects, objects = store.links[predicate]
        nodes = store.is_node[objects]  # two things with the same value are not linked by it
        steps += [
            PathStep(predicate, back, store.predicate_labels[predicate]) for back in (False, True)
        ]
        sources += [subjects, objects[nodes]]
        targets += [objects, subjects[nodes]]
    numbers = np.repeat(np.arange(len(steps), dtype=np.int32), [len(s) for s in sources[1:]])
    order = np.argsort(flat := np.concatenate(sources), kind="stable")
    starts = np.r_[0, np.bincount(flat, minlength=len(store.terms)).cumsum()]
    return steps, _Adjacency(starts, numbers[order], np.concatenate(targets)[order])


def _onward(reach: Reach, adjacent: _Adjacency) -> Iterator[tuple[int, Reach]]:
    """Yield each step that some end of a path can take, with where it leads from each end."""
    first = adjacent.starts[reach.ends]
    sizes = adjacent.starts[reach.ends + 1] - first
    owners = np.repeat(np.arange(len(sizes), dtype=np.int32), sizes)
    links = np.repeat(first - (sizes.cumsum() - sizes), sizes) + np.arange(len(owners))
    for step, own in groups(adjacent.steps[links]):
        targets = adjacent.targets[links[own]]
        yield step, _reach(owners[own], targets, np.ones(len(own)), len(sizes))


def _reach(rows: Indices, terms: Indices, walks: np.ndarray, size: int) -> Reach:
    ends, places = np.unique(terms, return_inverse=True)
    return Reach(ends, csr_array((walks, (rows, places.astype(np.int32))), (size, len(ends))))


def _passes_hub(reach: Reach, onward: Reach, listed: Mask) -> bool:
    by_row = reach.walks.astype(bool) @ np.diff(onward.walks.indptr).astype(np.int64)
    ends, rows = int(by_row.sum()), int(np.count_nonzero(by_row))
    if ends <= 2 * onward.walks.nnz:  # it grows no faster than the graph
        return False
    if listed[onward.ends].any() and not listed[reach.ends].any():
        return ends > PEERS * rows
    return ends > min(HUB_ENDS * rows, HUB_TOTAL)
