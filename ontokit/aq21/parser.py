"""Parse a project file. Keywords ignore case, and an option that is not supported is refused."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise
from typing import Any

from learner.data.schema import Attribute, Kind
from learner.progress import log
from learner.rules.parser import fold
from ontokit.aq21.lexer import ARROW, Tokens
from ontokit.aq21.options import LEF, OPTIONS, read_lef, read_option

KINDS: dict[str, Kind] = {
    "nominal": "nominal",
    "linear": "ordinal",
    "continuous": "numeric",
    "integer": "numeric",
    "structured": "structured",
    "set": "set",
}

Cell = str | list[str]
Event = tuple[int, list[Cell]]  # its line, and a cell for each attribute


@dataclass
class Task:
    """One of the project's runs."""

    targets: list[str] = field(default_factory=list)
    options: dict[str, Any] = field(default_factory=dict)


@dataclass
class Project:
    origin: str
    domains: dict[str, Attribute] = field(default_factory=dict)
    attributes: list[Attribute] = field(default_factory=list)
    parents: dict[str, tuple[str, ...]] = field(default_factory=dict)
    tasks: dict[str, Task] = field(default_factory=dict)
    shared: Task = field(default_factory=Task)
    """What a run has unless it says otherwise."""
    events: list[Event] = field(default_factory=list)
    testing_events: list[Event] = field(default_factory=list)


def parse_project(text: str, origin: str) -> Project:
    tokens, project = Tokens(text, origin), Project(origin)
    while tokens.next:
        section = tokens.word()
        if section.lower() not in _SECTIONS:
            raise tokens.fault(f"the section {section[:40]} is not supported. Remove it.")
        for _ in tokens.block():
            _SECTIONS[section.lower()](tokens, project)
    needed = {"Attributes": project.attributes, "Runs": project.tasks, "Events": project.events}
    if missing := [name for name, content in needed.items() if not content]:
        raise tokens.fault(f"the project has no {missing[0]}. Add that section.")
    for name, task in project.tasks.items():
        task.options = project.shared.options | task.options
        task.targets = task.targets or project.shared.targets
        if not task.targets:
            raise tokens.fault(f"the run {name} has no Consequent. Add one, such as [outcome=*].")
    return project


def _domain(tokens: Tokens, project: Project) -> None:
    declared = _declaration(tokens, project)
    project.domains[declared.name.lower()] = declared


def _attribute(tokens: Tokens, project: Project) -> None:
    declared = _declaration(tokens, project)
    if any(declared.name.lower() == other.name.lower() for other in project.attributes):
        raise tokens.fault(f"there are two attributes named {declared.name}. Rename one.")
    project.attributes.append(declared)


def _declaration(tokens: Tokens, project: Project) -> Attribute:
    name = tokens.word()
    tokens.skip_word("discretized")
    kind = tokens.word()
    if kind.lower() in project.domains:
        declared = replace(project.domains[kind.lower()], name=name)
    elif kind.lower() not in KINDS:
        raise tokens.fault(
            f"the type {kind} is not supported. Use a domain, or {', '.join(KINDS)}."
        )
    elif KINDS[kind.lower()] == "numeric":
        declared = Attribute(name, "numeric")
    else:
        declared = Attribute(name, KINDS[kind.lower()], tuple(dict.fromkeys(tokens.words())))
        if declared.holds_concepts and tokens.at("{"):
            declared = replace(declared, domain=_with_links(tokens, project, declared.domain))
        if not declared.holds_concepts:
            _check_distinct(tokens, declared.domain)
    return _with_options(tokens, declared)


def _with_options(tokens: Tokens, declared: Attribute) -> Attribute:
    while True:
        if tokens.skip_word("chimerge"):
            declared = replace(declared, intervals=max(int(tokens.number()), 2))
        elif tokens.after_next_is("[") and tokens.skip_word("ranges"):
            declared = replace(declared, cuts=_cuts(tokens, declared))
        elif _sets(tokens, "epsilon"):
            declared = replace(declared, epsilon=min(max(tokens.number(), 0), 1))
        elif _sets(tokens, "cost"):
            declared = replace(declared, cost=tokens.number())
        elif tokens.next and tokens.next.line == tokens.line and tokens.after_next_is("="):
            raise tokens.fault(f"the attribute option {tokens.word()} is not supported. Remove it.")
        else:
            return declared


def _cuts(tokens: Tokens, declared: Attribute) -> tuple[float, ...]:
    """Read `[1, 3, 5]`, the ends of two intervals, which meet at 3."""
    ends = [tokens.number() for _ in tokens.block("[", "]")]
    rising = all(low < high for low, high in pairwise(ends))
    if declared.kind != "numeric" or len(ends) < 3 or not rising:
        raise tokens.fault("ranges takes three or more rising numbers, for a continuous attribute.")
    return tuple(ends[1:-1])


def _check_distinct(tokens: Tokens, domain: tuple[str, ...]) -> None:
    first: dict[str, str] = {}
    for value in domain:
        if (other := first.setdefault(fold(value), value)) != value:
            raise tokens.fault(f"{other} and {value} would be read as one value. Rename one.")


def _sets(tokens: Tokens, option: str) -> bool:
    """Skip `option =` if it comes next, and say whether it did. A bare word is an attribute."""
    return tokens.after_next_is("=") and tokens.skip_word(option) and tokens.skip("=")


def _with_links(tokens: Tokens, project: Project, values: tuple[str, ...]) -> tuple[str, ...]:
    """Read `{child --> parent, ...}`, and return every node of the domain."""
    links: dict[str, dict[str, None]] = {value: {} for value in values}
    for _ in tokens.block():
        child = tokens.word()
        tokens.expect(ARROW)
        parent = tokens.word()
        links.setdefault(child, {})[parent] = None
        links.setdefault(parent, {})
    try:
        TopologicalSorter(links).prepare()
    except CycleError as error:
        raise tokens.fault(f"{error.args[1][0]} is its own ancestor. Remove a link.") from None
    for child, parents in links.items():
        if project.parents.setdefault(child, tuple(parents)) != tuple(parents):
            raise tokens.fault(f"{child} has other parents in another domain. Rename it in one.")
    return tuple(links)


def _run(tokens: Tokens, project: Project) -> None:
    """Read a run, or an option that stands beside the runs and so holds for them all."""
    name = tokens.word()
    if name.lower() == LEF.lower() or not tokens.at("{"):
        _option(tokens, name, project.shared)
        return
    if name in project.tasks:
        raise tokens.fault(f"there are two runs named {name}. Rename one.")
    task = project.tasks[name] = Task()
    for _ in tokens.block():
        _option(tokens, tokens.word(), task)


def _option(tokens: Tokens, option: str, task: Task) -> None:
    tokens.skip("=")
    if option.lower() == "consequent":
        task.targets = _consequent(tokens)
    elif option.lower() == LEF.lower():
        task.options["lef"] = read_lef(tokens)
    elif option.lower().startswith("display_"):
        log.warning(f"{option} = {tokens.word()} is not supported. It does not change the rules.")
    elif option.lower() in OPTIONS:
        task.options |= read_option(tokens, option)
    else:
        raise tokens.fault(f"the option {option[:40]} is not supported. Remove it.")


def _consequent(tokens: Tokens) -> list[str]:
    """Return each condition as `--target` takes it."""
    targets = []
    while tokens.skip("["):
        targets.append(tokens.word())
        while not tokens.skip("]"):
            targets[-1] += tokens.take().text if tokens.at("=") or tokens.at(",") else tokens.word()
        tokens.skip("&")
    return targets


def _event(tokens: Tokens, project: Project) -> Event:
    cells: list[Cell] = []
    while not cells or (len(cells) < len(project.attributes) and tokens.skip(",")):
        cells.append(tokens.words() if tokens.at("{") else tokens.word())
    line = tokens.line
    tokens.skip(",")
    runs_on = tokens.next and tokens.next.line == line and not tokens.at("}")
    if len(cells) < len(project.attributes) or runs_on:
        raise tokens.fault(
            f"an event needs {len(project.attributes)} values with commas between them, one for "
            "each attribute declared above it.",
            line,
        )
    return line, cells


_SECTIONS: dict[str, Callable[[Tokens, Project], None]] = {
    "domains": _domain,
    "attributes": _attribute,
    "runs": _run,
    "events": lambda tokens, project: project.events.append(_event(tokens, project)),
    "testing_events": lambda tokens, p: p.testing_events.append(_event(tokens, p)),
}
