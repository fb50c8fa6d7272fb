"""Divide a training set so that nothing leaks from one side to another."""

from collections import defaultdict, deque
from collections.abc import Sequence

import numpy as np
from scipy import sparse
from scipy.spatial import KDTree

from lensview.model.arrays import Floats, Ints, Mask

SPLITS = ("train", "validation", "test")
NO_SIDE = -1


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


def assign_splits(
    classes: Sequence[str], tied: Ints, shares: Sequence[float], seed: int, earlier: Ints
) -> Ints:
    """An index into `shares` for each object, or `NO_SIDE`. No `tied` pair ends on two sides.

    An object keeps its `earlier` side if it has one. A new object takes the side of those that it
    is tied to, and gets none if they are on two. An object whose class is empty is not counted.
    """
    sides = earlier.copy()
    neighbours = defaultdict(list)
    for first, second in np.sort(tied).tolist():
        neighbours[first].append(second)
        neighbours[second].append(first)
        if NO_SIDE != earlier[first] != earlier[second] != NO_SIDE:  # they were not known to touch
            sides[second] = NO_SIDE
    is_decided = earlier != NO_SIDE
    waiting = deque(other for one in neighbours if is_decided[one] for other in neighbours[one])
    while waiting:
        if not is_decided[one := waiting.popleft()]:
            is_decided[one] = True
            near = {max(sides[other], earlier[other]) for other in neighbours[one]} - {NO_SIDE}
            if len(near) == 1:
                sides[one] = near.pop()
                waiting += neighbours[one]
    _stratify(sides, ~is_decided, np.array(classes), tied, np.divide(shares, sum(shares)), seed)
    return sides


def _stratify(
    sides: Ints, is_free: Mask, classes: np.ndarray, tied: Ints, shares: Floats, seed: int
) -> None:
    """Groups of free objects go, largest first, to whichever side is furthest short of their classes."""
    tied = tied[is_free[tied].all(axis=1)]
    links = sparse.coo_array((np.ones(len(tied)), tied.T), shape=(len(sides),) * 2)
    group_count, groups = sparse.csgraph.connected_components(links, directed=False)
    is_of_class = classes[:, None] == np.setdiff1d(classes, [""])
    members = np.zeros((group_count, is_of_class.shape[1]))
    np.add.at(members, groups[is_free], is_of_class[is_free])
    totals = is_of_class.sum(axis=0)
    wanted = np.outer(shares, totals)
    placed = np.array(
        [is_of_class[sides == side].sum(axis=0) for side in range(len(shares))], float
    )
    chosen = np.zeros(group_count, int)
    order = np.random.default_rng(seed).permutation(np.unique(groups[is_free]))
    for group in order[np.argsort(-members.sum(axis=1)[order], kind="stable")]:
        fullness = (placed + members[group] / 2) / (wanted + 1e-9) @ (members[group] / totals)
        chosen[group] = np.argmin(fullness)
        placed[chosen[group]] += members[group]
    sides[is_free] = chosen[groups[is_free]]
