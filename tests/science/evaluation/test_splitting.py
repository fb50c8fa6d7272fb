import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lensview.science.evaluation.splitting import NO_SIDE, assign_splits, touching_pairs

SHARES = (0.6, 0.2, 0.2)


def overlapping(places):
    return np.nonzero(np.linalg.norm(places - places[:, None], axis=2) <= 2)


def split(classes, places, seed, earlier):
    earlier = np.append(earlier, [NO_SIDE] * (len(places) - len(earlier))).astype(int)
    tied = touching_pairs(places, np.ones(len(places)))
    return assign_splits(classes.tolist(), tied, SHARES, seed, earlier)


@given(st.integers(0, 99))
def test_a_split_is_stratified_and_keeps_overlapping_stamps_together(seed):
    classes = np.array(["A"] * 40 + ["X"] * 260)
    places = np.random.default_rng(seed).uniform(0, 100, (300, 2))
    sides = split(classes, places, seed, [])
    first, second = overlapping(places)
    assert (sides[first] == sides[second]).all()
    assert np.bincount(sides[classes == "A"]) == pytest.approx([24, 8, 8], abs=2)


@given(st.integers(0, 99), st.integers(1, 250))
def test_objects_and_their_neighbours_keep_their_sides_as_labels_are_added(seed, count):
    rng = np.random.default_rng(seed)
    places = rng.uniform(0, 50, (300, 2))
    earlier = split(rng.choice(["A", "X"], count), places[:count], seed, [])
    sides = split(rng.choice(["A", "B", "X"], 300), places, seed, earlier)
    assert (sides[:count] == earlier).all()
    first, second = overlapping(places)
    both = (sides[first] != NO_SIDE) & (sides[second] != NO_SIDE)
    assert (sides[first] == sides[second])[both].all()
    for one in np.flatnonzero(sides == NO_SIDE):
        assert len(set(sides[second[first == one]]) - {NO_SIDE}) > 1
