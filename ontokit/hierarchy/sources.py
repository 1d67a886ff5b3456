"""Which sources a hierarchy follows."""

from collections.abc import Iterable
from difflib import get_close_matches
from functools import cache

from learner.errors import InputError
from learner.progress import log
from ontokit.hierarchy.prefixes import sourceless
from ontokit.mirror import Kind, Mirror, split_node, system_named
from ontokit.mirror.codes import how_to_load
from ontokit.mirror.groupers import BUNDLED_CCS, CCSR, RELEASES, sources_of_groups
from ontokit.mirror.opening import gain_source
from ontokit.mirror.systems import RXNORM, SYSTEMS


def followed_sources(
    mirror: Mirror, nodes: Iterable[str], sources: Iterable[str] | None = None
) -> tuple[str, ...]:
    """Return the sources that the code nodes came from, together with `sources`.

    With neither, return every loaded source. A bundled grouper is followed only if it is named,
    or one of its groups is.
    """
    if isinstance(sources, str):
        sources = sources.split(",")
    nodes = set(nodes)
    examples = {node.partition(":")[0]: node for node in nodes if ":" in node}.values()
    of_codes = {system_named(code[0]).source for node in examples if (code := split_node(node))}
    for sab in of_codes | {system_named(name).source for name in sources or ()}:
        gain_source(mirror, sab)
    loaded = mirror.sources()
    named = {loaded_as(mirror, name) for name in sources or ()}
    if not named and nodes and len(sourceless(nodes)) == len(nodes):
        return ()
    if not loaded:
        raise InputError(f"{mirror.location} is empty. Fill it with: ontokit load SOURCE")
    _check_release(mirror, of_codes, named)
    followed = named | (of_codes & {*loaded, *RELEASES})
    # A source known only by cross-references has no links but those of the citing ontologies.
    for sab in followed & loaded.keys():
        if loaded[sab].kind == Kind.CITED and named.isdisjoint(
            citing := loaded[sab].release.split(",")
        ):
            followed = followed | set(citing)
    of_groups = {loaded_as(mirror, sab) for sab in sources_of_groups(mirror, nodes)}
    followed = (followed or set(loaded)) | of_groups
    if any(loaded[sab].kind == Kind.OBO for sab in followed & loaded.keys()):
        for sab in followed.intersection(mirror.outdated_ontologies()):
            _warn_outdated(mirror.location, sab)
    return tuple(sorted(followed))


def _check_release(mirror: Mirror, of_codes: set[str], named: set[str]) -> None:
    """Stop if a source from UMLS would silently leave these codes under none of its concepts."""
    umls = {sab: source for sab, source in mirror.sources().items() if source.kind == Kind.UMLS}
    if RXNORM in of_codes & umls.keys() and not umls[RXNORM].links:
        raise InputError(
            f"{mirror.location} has RxNorm without its links, so no drug would reach its "
            "ingredients. Load it again with: ontokit load SOURCE --sources RXNORM"
        )
    has_ccs = "CCS" in (named | of_codes) & umls.keys() and BUNDLED_CCS not in named
    if has_ccs and of_codes & {"ICD10CM", "ICD10PCS"}:
        raise InputError(
            "The CCS of your UMLS release has no ICD-10 codes. For the one that comes with "
            f"ontokit, name the source {BUNDLED_CCS}, or a group by its id, such as CCS_SD108."
        )


@cache  # so that it is said once
def _warn_outdated(location: str, sab: str) -> None:
    log.warning(outdated_message(location, sab))


def outdated_message(location: str, sab: str) -> str:
    return (
        f"An earlier ontokit loaded {sab} into {location}, and put codes under every term that "
        "cites them, even a narrower one. Load its OBO file again, with ontokit load."
    )


def loaded_as(mirror: Mirror, name: str) -> str:
    """Return the SAB of the loaded source or bundled grouper that a user means."""
    usable, meant = [*mirror.sources(), *RELEASES], system_named(name).source or name.upper()
    for sab in (name.strip(), meant):
        if sab in usable:
            return sab
    near = get_close_matches(meant, usable, n=1)
    hint = f"Did you mean {near[0]}?" if near else "To list those that are, run: ontokit info"
    if meant in {CCSR, *(system.source for system in SYSTEMS.values())}:
        hint = how_to_load(mirror, meant)
    raise InputError(f"The source {name.strip()} is not loaded. {hint}")
