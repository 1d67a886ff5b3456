"""What is known of each row's outcome."""

from dataclasses import dataclass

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

    @property
    def described(self) -> list[str]:
        """The classes that get rules."""
        return [consequent.label for consequent in self.target.consequents]

    def positive(self, label: str) -> Mask:
        return np.asarray(self.classes == self.target.classes.index(label))

    def take(self, rows: Indices) -> "Labels":
        weights = None if self.weights is None else self.weights[rows]
        values = None if self.values is None else self.values[rows]
        return Labels(self.target, self.classes[rows], self.patients[rows], weights, values)
