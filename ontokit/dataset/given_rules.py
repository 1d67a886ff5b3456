"""`--rules`: a file of rules, a list of its lines, or the name of a published index."""

import logging
import os
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from learner.data.examples import Examples, Indices
from learner.data.schema import Attribute, Target
from learner.errors import InputError
from learner.progress import log, quiet
from learner.rules.given import GivenRules, check_count, parse_rules, rule_lines, with_attributes
from learner.rules.parser import Parser
from learner.rules.prediction import term_values
from ontokit.dataset.build import Dataset, build_dataset
from ontokit.dataset.concept_names import ConceptNames
from ontokit.dataset.indices import INDICES, SECONDARY, PublishedIndex, diagnosis_sets
from ontokit.dataset.spec import DataSpec, listed
from ontokit.dataset.table_encoder import Codes, sets_of
from ontokit.files import PathLike
from ontokit.mapping import code_reader
from ontokit.mirror import open_mirror
from ontokit.mirror.groupers import grouper
from ontokit.mirror.systems import GROUPERS
from ontokit.tables import gather, match_column
from ontokit.tables.checks import stop_unless_accepted
from ontokit.tables.text import read_text

_SOURCES = re.compile(r"(?i)#\s*sources:(.*)")
_GROUP = re.compile(rf"\b({'|'.join(GROUPERS)})[ _]\w|\b({'|'.join(GROUPERS).lower()}):")
_FEW_ROWS = 0.01  # with a code that was cut short, as any real table has


@dataclass(frozen=True)
class RulesFile:
    """Rules as text. `build` makes the dataset that they need, and `parse` reads them in it."""

    origin: str
    lines: Sequence[str] = ()
    index: PublishedIndex | None = None

    @classmethod
    def read(cls, source: PathLike | Sequence[str]) -> "RulesFile":
        if not isinstance(source, str | os.PathLike):
            found = cls("The rules", source)
        elif (name := str(source).lower()) in INDICES and not Path(source).is_file():
            found = cls(name, index=INDICES[name])
        else:
            found = cls(str(source), read_text(source).split("\n"))
        check_count(len(rule_lines(found.lines)), found.origin)
        return found

    def sources(self) -> list[str]:
        """Return the sources of a `# sources:` line, and the groupers whose groups are named."""
        if self.index:
            return [self.index.source]
        stated = [found[1] for line in self.lines if (found := _SOURCES.match(line.strip()))]
        names = " ".join(stated).replace(",", " ").split()
        texts = "\n".join(rule_lines(self.lines).values())
        groups = ["".join(pair).upper() for pair in _GROUP.findall(texts)]
        return list(dict.fromkeys([*names, *(g for g in groups if f"{g}_BUNDLED" not in names)]))

    def build(
        self,
        table: pd.DataFrame,
        outcomes: Collection[str],
        spec: DataSpec,
        *,
        whole: bool = True,
        patients: Indices | None = None,
    ) -> Dataset:
        """Return what `build_dataset` does, with the sources and sets that the rules name."""
        if self.index and not spec.ontology:
            raise InputError(f"--rules {self.origin} needs groups of codes. Drop --no-ontology.")
        given = [*listed(spec.sources), *listed(spec.only)]
        needed = [sab for sab in self.sources() if f"{sab}_BUNDLED" not in ",".join(given).upper()]
        spec = replace(spec, sources=[*listed(spec.sources), *needed] or None)
        dataset = build_dataset(table, outcomes, spec, whole=whole, patients=patients)
        if self.index:
            self._check_codes(self.index, dataset.examples, spec)
            dataset = _for_either_era(dataset, spec)
        lines = self.index.rules(dataset.examples) if self.index else self.lines
        return _with_secondary(dataset, table, "\n".join(lines).lower())

    def parse(
        self, dataset: Dataset, target: Target, method: str | None, spec: DataSpec
    ) -> GivenRules:
        """Read the rules, and refuse those that `method` cannot fit."""
        examples = dataset.examples

        def attribute(name: str) -> Attribute:
            names = [each.name for each in examples.schema.attributes]
            if name not in names and name in dataset.encoder.header:
                raise InputError(
                    f"{name} is no predictor: it is the target or the id, is left out, or is one "
                    "column of a group of codes."
                )
            return examples.schema[match_column(names, name)]

        parser = Parser(attribute, ConceptNames(dataset, spec).concepts)
        if self.index:
            if method not in (None, "score"):
                raise InputError(f"--rules {self.origin} is a points score. Leave out --method.")
            with quiet(logging.ERROR):  # a small study lacks some groups, and that is no fault
                return parse_rules(self.index.rules(examples), self.origin, parser, target, method)
        given = parse_rules(self.lines, self.origin, parser, target, method)
        examples = with_attributes(examples, given.attributes)
        for place, rule in enumerate(given.rules, start=1):
            if not term_values([rule], examples).any():
                log.warning(f"Rule {place} covers no row.")
        return given

    def _check_codes(self, index: PublishedIndex, examples: Examples, spec: DataSpec) -> None:
        columns = [examples.sets(name) for name in diagnosis_sets(examples)]
        if not columns:
            raise InputError(
                f"--rules {self.origin} needs diagnoses in ICD-9-CM or ICD-10-CM. Name their "
                "columns, as in --codes 'dx*:icd10cm'."
            )
        short = set(grouper(index.source).too_short(n for sets in columns for n in sets.nodes))
        rows = np.count_nonzero(sum(sets.count(short) for sets in columns))
        if rows > _FEW_ROWS * examples.size:
            stop_unless_accepted(
                "short-codes",
                f"{rows:,} of {examples.size:,} rows have a code that is too short for the lists "
                f"of {self.origin}, such as {min(short).partition(':')[2]}, so their totals may "
                "be too low. Use the whole codes.",
                spec.accept,
            )


def _for_either_era(dataset: Dataset, spec: DataSpec) -> Dataset:
    """Let the model read tables of the other ICD revision too."""
    mirror, codes = open_mirror(spec.db), dict(dataset.encoder.codes)
    for name in diagnosis_sets(dataset.examples):
        old = codes[name].reader
        new = code_reader(mirror, dataset.mapping, codes[name].group, either_era=True)
        new = replace(new, excluded=old.excluded)
        codes = {n: replace(c, reader=new) if c.reader is old else c for n, c in codes.items()}
    return replace(dataset, encoder=replace(dataset.encoder, codes=codes))


def _with_secondary(dataset: Dataset, table: pd.DataFrame, text: str) -> Dataset:
    """Add each set like `secondary dx` that the rules' text names: dx without its first column."""
    examples, encoder = dataset.examples, dataset.encoder
    for first in examples.schema.attributes:
        name = f"{SECONDARY}{first.first_of}"
        if first.first_of and name.lower() in text and name not in encoder.header:
            whole, attribute = encoder.codes[first.first_of], Attribute(name, "set")
            later = tuple(column for column in whole.group.columns if column != first.name)
            codes = Codes(replace(whole.group, name=name, columns=later), whole.reader)
            cells = gather(codes.group, table, None, encoder.missing)
            column = {name: sets_of(attribute, codes, cells, table)}
            schema = replace(examples.schema, attributes=(*examples.schema.attributes, attribute))
            examples = Examples(schema, {**examples.columns, **column}, examples.size)
            encoder = replace(encoder, codes={**encoder.codes, name: codes})
            profiles = encoder.profiled(table, column).profiles
            encoder = replace(encoder, profiles={**encoder.profiles, **profiles})
    return replace(dataset, examples=examples, encoder=encoder)
