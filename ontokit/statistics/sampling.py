"""How the rows were sampled, which decides every interval.

Each statistic gives the influence of each row on it, and its variance is that of their total over
the sampling units (Taylor linearisation). A unit is a survey's PSU, or else a patient.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import scipy
from scipy.sparse import csr_array, diags_array

from learner.data.examples import Floats, Indices, Mask
from ontokit.statistics.metric import Count

Z95 = 1.959963984540054


@dataclass(frozen=True)
class Sampling:
    weights: Floats
    units: Indices
    """The unit of each row."""
    strata: Indices | None = None
    """For a survey, the stratum of each unit. A part of the rows keeps them all, as a domain."""
    patients: Indices | None = None
    """The patient of each row, or None if no patient has two."""

    @classmethod
    def of(cls, patients: Indices) -> "Sampling":
        """Return the sampling of unweighted rows, in which the patients are the units."""
        return cls(np.ones(len(patients)), patients, None, repeated(patients))

    def take(self, rows: Indices | Mask) -> "Sampling":
        patients = None if self.patients is None else self.patients[rows]
        return Sampling(self.weights[rows], self.units[rows], self.strata, patients)

    def count(self, rows: Indices | Mask | slice = slice(None)) -> Count:
        """Count these rows, with their patients and their weight."""
        if isinstance(rows, np.ndarray) and rows.dtype == bool:
            size = int(np.count_nonzero(rows))
        else:
            size = len(self.weights[rows])
        patients = size if self.patients is None else distinct(self.patients[rows])
        return Count(size, patients, self.weights[rows].sum() if self.is_weighted else size)

    @cached_property
    def is_weighted(self) -> bool:
        return bool((self.weights != 1).any())

    @cached_property
    def is_simple(self) -> bool:
        """Whether the rows are independent and count alike, so that textbook intervals hold."""
        alike = bool((self.weights == self.weights[:1]).all())
        return self.strata is None and alike and distinct(self.units) == len(self.units)

    @property
    def independent_units(self) -> str:
        """What the intervals take to be independent: "rows", "patients" or a "survey"'s units."""
        return "survey" if self.strata is not None else "rows" if self.is_simple else "patients"

    @property
    def multiplier(self) -> float | None:
        """Return the z or t critical value of a 95% interval, or None with too few units."""
        if self.is_simple:
            return Z95
        units, _ = self._present
        strata = 1 if self.strata is None else len(np.unique(self.strata[units]))
        return (
            float(scipy.special.stdtrit(len(units) - strata, 0.975))
            if len(units) > strata
            else None
        )

    @property
    def effective_units(self) -> float:
        """Kish's effective number of units, from each unit's total weight."""
        totals = np.bincount(self._present[1], self.weights)
        return float(totals.sum() ** 2 / (totals @ totals))

    def variance(self, influence: Floats) -> float:
        if self.is_simple and len(influence) > 1:  # each row is a unit, in one stratum
            return float(len(influence) * influence.var(ddof=1))
        return max(float(self.covariance(influence[:, None])[0, 0]), 0)

    def covariance(self, influences: Any) -> Floats:
        """Return the statistics' covariance. `influences` has a column for each, summing to 0.

        A stratum with one unit is set against the mean of all units, which is 0, as by R's
        survey.lonely.psu = "adjust".
        """
        units, place = self._present
        totals = _sums(place, len(units)) @ csr_array(influences)
        strata = np.zeros(len(units), np.intp) if self.strata is None else self.strata[units]
        sizes = np.bincount(strata if self.strata is None else self.strata)
        others = np.maximum(sizes - 1, 1)
        sums = _sums(strata, len(sizes)) @ totals
        squares = totals.T @ diags_array((sizes / others)[strata]) @ totals
        return np.asarray((squares - sums.T @ diags_array((sizes > 1) / others) @ sums).toarray())

    @cached_property
    def _present(self) -> tuple[Indices, Indices]:
        """The units that have rows, and each row's place among them."""
        units, place = np.unique(self.units, return_inverse=True)
        return units, place


def distinct(numbers: Indices) -> int:
    """Return how many different patients, or units, these numbers stand for."""
    seen = np.zeros(numbers.max(initial=0) + 1, bool)
    seen[numbers] = True
    return int(np.count_nonzero(seen))


def repeated(patients: Indices) -> Indices | None:
    """Return the patients if any has several rows, and otherwise None."""
    return patients if distinct(patients) < len(patients) else None


def _sums(groups: Indices, count: int) -> csr_array:
    """Return the matrix that adds up rows by group."""
    return csr_array((np.ones(len(groups)), (groups, np.arange(len(groups)))), (count, len(groups)))
