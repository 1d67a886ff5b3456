"""Split rows by patient, keeping each class's share."""

import numpy as np

from learner.data.examples import Indices, Mask


def held_out(classes: Indices, patients: Indices, share: float, seed: int) -> Mask:
    """Hold out this share of the patients of each class. Each class keeps one for training."""
    rank, size = _ranks(classes, patients, seed)
    return rank < np.minimum(np.round(share * size), size - 1)


def folds(classes: Indices, patients: Indices, count: int, seed: int) -> Indices:
    """Return the fold of each row."""
    rank, _ = _ranks(classes, patients, seed)
    return (rank % count).astype(np.int32)


def _ranks(classes: Indices, patients: Indices, seed: int) -> tuple[Indices, Indices]:
    """Shuffle the patients within their rarest class. Return each row's rank, and of how many."""
    rarity = np.argsort(np.argsort(-np.bincount(classes), kind="stable")).astype(np.int32)
    stratum = np.full(patients.max() + 1, -1, np.int32)
    np.maximum.at(stratum, patients, rarity[classes])
    random = np.random.default_rng(seed)
    rank, size = np.zeros((2, len(stratum)), np.int32)
    for level in range(len(rarity)):
        members = np.flatnonzero(stratum == level)
        rank[members], size[members] = random.permutation(len(members)), len(members)
    return rank[patients], size[patients]
