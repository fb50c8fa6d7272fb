import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import adjusted_rand_score

from lensview.model.shapes import PUBLISHED, ShapeOptions
from lensview.science.morphology import clustering, persistence


def pairs(diagram):
    return sorted(map(tuple, diagram.tolist()))


def test_one_ring_by_hand():
    image = np.zeros((7, 9))
    image[1:6, 1:6], image[2:5, 2:5], image[1, 3], image[5, 5] = 5, 1, 3, 8
    peaks, loops = persistence.bright_features(image)
    assert pairs(peaks) == [(0, 8)]
    assert pairs(loops) == [(1, 2)]  # it closes at its faintest point, 3, and fills at 1


def test_four_spots_by_hand():
    image = np.zeros((9, 9), ">f4")
    image[2, 2], image[2, 6], image[6, 2], image[6, 6], image[2, 3:6] = 9, 7, 5, 3, 2
    peaks, loops = persistence.bright_features(image)
    assert pairs(peaks) == [(0, 3), (0, 5), (0, 9), (2, 5)]
    assert pairs(loops) == []


def test_the_published_recipe_lists_the_same_peaks_twice():
    image = np.full((9, 9), -1.0)
    image[2, 2], image[6, 6], image[0, 0] = 4, 2, np.nan
    found = persistence.as_published(image, PUBLISHED)
    assert pairs(found.diagrams[0]) == [(0, 10), (5, 5)]
    assert pairs(found.diagrams[1]) == [(0, 5), (0, 10)]
    assert found.vector.shape == (200,)


def test_nan_never_reaches_gudhi():
    with pytest.raises(ValueError, match="finite"):
        persistence.bright_features(np.full((4, 4), np.nan))


@pytest.mark.filterwarnings("ignore")
@given(
    st.lists(st.tuples(st.floats(0, 5), st.floats(0.1, 5)), min_size=1, max_size=6),
    st.floats(0.03, 0.3),
)
def test_persistence_images_agree_with_persim(points, kernel):
    from persim import PersistenceImager

    imager = PersistenceImager(
        (0, 10), (0, 10), 1, kernel_params={"sigma": np.eye(2) * (10 * kernel) ** 2}
    )
    ours = persistence.persistence_image(np.array(points), 10, ShapeOptions(kernel=kernel))
    np.testing.assert_allclose(ours, imager.transform(np.array(points), skew=False), atol=1e-6)


@pytest.mark.parametrize("count", [90, 4500])
def test_every_method_finds_three_clear_groups(count):
    truth = np.arange(count) % 3
    points = (np.random.default_rng(0).normal(size=(count, 4)) + 30 * np.eye(4)[truth]).astype(
        np.float32
    )
    trees = [
        clustering.build_tree(points, method)
        for method in ("ward", "single", "complete", "average")
    ]
    for found in (*(clustering.cut_into(tree, 3) for tree in trees), clustering.by_density(points)):
        assert adjusted_rand_score(truth, found) > 0.98
    assert clustering.count_at(trees[0], clustering.height_for(trees[0], 7)) == 7
    nearest = clustering.nearest(points, 5, 9)
    np.testing.assert_array_equal(
        nearest, np.argsort(np.linalg.norm(points - points[5], axis=1))[:9]
    )
