"""What is known of each row's outcome."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from learner.data.examples import Floats, Indices, Mask
from learner.data.schema import Target


@dataclass(frozen=True)
class Labels:
    target: Target
    classes: Indices
    """Each row's index into `target.classes`, or -1 where its outcome is not known."""
    patients: Indices
    """A number for each row, equal for the rows of one patient."""
    weights: Floats | None = None
    """How many people each row stands for."""
    values: Floats | None = None
    """Each row's number, if the outcome is one. `classes` is then 0 wherever it is known."""
    search_rows: Mask | None = None
    """The rows that an unweighted search may use, if not all."""

    @property
    def described(self) -> list[str]:
        """The classes that get rules."""
        return [consequent.label for consequent in self.target.consequents]

    @property
    def strata(self) -> Indices:
        """Each row's class or, for a number, 1 where it is above the mean and otherwise 0."""
        if self.values is None:
            return self.classes
        return np.where(self.classes < 0, -1, self.values > self.values[self.classes == 0].mean())

    def positive(self, label: str) -> Mask:
        """Say for each row whether it has the class. With a number, every known row does."""
        index = 0 if self.target.is_number else self.target.classes.index(label)
        return np.asarray(self.classes == index)

    def outcomes(self, label: str) -> Floats:
        """Return each row's number, or 1 where it has the class and otherwise 0."""
        return self.positive(label).astype(float) if self.values is None else self.values

    def take(self, rows: Indices) -> "Labels":
        arrays: dict[str, Any] = {k: v for k, v in vars(self).items() if isinstance(v, np.ndarray)}
        return replace(self, **{name: each[rows] for name, each in arrays.items()})
