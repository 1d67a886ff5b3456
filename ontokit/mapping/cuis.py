"""Map values that are concept identifiers already, following UMLS's retirements."""

from collections.abc import Collection

from ontokit.mapping import flags
from ontokit.mapping.codes import Value
from ontokit.mapping.entries import Entry, MappedConcept
from ontokit.mirror import Mirror, preferred_names
from ontokit.mirror.codes import successors


def map_cuis(mirror: Mirror, group: str, values: list[Value]) -> list[Entry]:
    names = preferred_names(mirror, [text for v in values for text in (v.raw, v.spelling)])
    known = {v: v.raw if v.raw in names else v.spelling for v in values}
    heirs = heirs_of(mirror, [cui for cui in known.values() if cui not in names])
    entries = []
    for value, cui in known.items():
        entry = Entry(group, "cui", value.raw, value.cells, "unmapped", (), (flags.NOT_FOUND,))
        if cui in names:
            repairs = () if cui == value.raw else (flags.TIDIED,)
            target = MappedConcept("", "", cui, names[cui])
            entry = entry._replace(status="mapped", targets=(target,), flags=repairs)
        elif cui in heirs:
            merged, candidates = heirs[cui]
            entry = entry._replace(
                status="flagged" if candidates else "unmapped",
                targets=merged,
                flags=(flags.RETIRED,),
                candidates=candidates,
            )
        entries.append(entry)
    return entries


def heirs_of(
    mirror: Mirror, cuis: Collection[str]
) -> dict[str, tuple[tuple[MappedConcept, ...], tuple[MappedConcept, ...]]]:
    """Return, for each retired CUI, the concept that it was merged into and all its successors."""
    if not cuis:
        return {}
    retired = successors(mirror, cuis)
    names = preferred_names(mirror, [heir for pairs in retired.values() for _, heir in pairs])
    found = {}
    for cui, pairs in retired.items():
        heirs = {
            heir: MappedConcept("", "", heir, names[heir]) for _, heir in pairs if heir in names
        }
        merged = [heirs[heir] for rel, heir in pairs if rel == "SY" and heir in heirs]
        found[cui] = tuple(merged[:1]), tuple(heirs.values())
    return found
