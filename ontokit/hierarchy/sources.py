"""Which sources a hierarchy follows."""

from collections.abc import Iterable
from difflib import get_close_matches

from learner.errors import InputError
from ontokit.mirror import Kind, Mirror, split_node, system_named


def followed_sources(
    mirror: Mirror, nodes: Iterable[str], sources: Iterable[str] | None = None
) -> tuple[str, ...]:
    """Return the sources that the code nodes came from, together with `sources`.

    With neither, return every loaded source.
    """
    loaded = mirror.sources()
    if not loaded:
        raise InputError(f"{mirror.location} is empty. Fill it with: ontokit load SOURCE")
    if isinstance(sources, str):
        sources = sources.split(",")
    named = {_loaded_as(name.strip(), list(loaded)) for name in sources or ()}
    examples = {node.partition(":")[0]: node for node in nodes if ":" in node}.values()
    systems = {code[0] for node in examples if (code := split_node(node))}
    followed = named | ({system_named(system).source for system in systems} & set(loaded))
    # A source known only by cross-references has no links but those of the citing ontology.
    if not named and any(loaded[sab].kind == Kind.CITED for sab in followed):
        followed |= {sab for sab in loaded if loaded[sab].kind in (Kind.OBO, Kind.TABLE)}
    return tuple(sorted(followed or loaded))


def _loaded_as(name: str, loaded: list[str]) -> str:
    for sab in (name, system_named(name).source):
        if sab in loaded:
            return sab
    near = get_close_matches(name.upper(), loaded, n=1)
    hint = f"Did you mean {near[0]}?" if near else "To list those that are, run: ontokit info"
    raise InputError(f"The source {name} is not loaded. {hint}")
