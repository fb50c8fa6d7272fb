"""Divide a training set so that nothing leaks from one side to another."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse
from scipy.spatial import KDTree

from lensview.model.arrays import Floats, Ints

SPLITS = ("train", "validation", "test")


def touching_pairs(points: Floats, radii: Floats) -> Ints:
    """Pairs of circles that overlap, as (pair, 2). A circle with a NaN in it touches nothing."""
    known = np.flatnonzero(np.isfinite(points).all(axis=1) & np.isfinite(radii))
    if not len(known):
        return np.zeros((0, 2), int)
    pairs = known[KDTree(points[known]).query_pairs(2 * radii[known].max(), output_type="ndarray")]
    distances = np.linalg.norm(points[pairs[:, 0]] - points[pairs[:, 1]], axis=1)
    return pairs[distances <= radii[pairs].sum(axis=1)]


def equal_pairs(values: Sequence[str]) -> Ints:
    """Each index, with the first that has the same value, as (pair, 2)."""
    _, firsts, inverse = np.unique(values, return_index=True, return_inverse=True)
    return np.column_stack([np.arange(len(values)), firsts[inverse]])


def assign_splits(classes: Sequence[str], tied: Ints, shares: Sequence[float], seed: int) -> Ints:
    """An index into `shares` for each object. `tied` pairs, and chains of them, stay together.

    Groups go, largest first, to whichever side is furthest short of their classes.
    """
    count = len(classes)
    links = sparse.coo_array((np.ones(len(tied)), (tied[:, 0], tied[:, 1])), shape=(count, count))
    group_count, groups = sparse.csgraph.connected_components(links, directed=False)
    _, codes = np.unique(classes, return_inverse=True)
    members = np.zeros((group_count, codes.max() + 1))
    np.add.at(members, (groups, codes), 1)
    totals = members.sum(axis=0)
    wanted = np.outer(np.divide(shares, sum(shares)), totals)
    placed = np.zeros_like(wanted)
    sides = np.zeros(group_count, int)
    order = np.random.default_rng(seed).permutation(group_count)
    for group in order[np.argsort(-members.sum(axis=1)[order], kind="stable")]:
        fullness = (placed + members[group] / 2) / (wanted + 1e-9) @ (members[group] / totals)
        sides[group] = np.argmin(fullness)
        placed[sides[group]] += members[group]
    return sides[groups]
