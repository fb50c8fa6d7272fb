import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import ndimage
from skies import galaxy, noisy, ring, spot

from lensview import analyse
from lensview.io.resources import resource_path
from lensview.science.scoring.view import SPOKES, View, views_of
from lensview.workflows.pipeline.first_stage import networks


def lens(shape=(61, 72), scale=1, peak=8):
    centre = shape[1] / 2, shape[0] / 2 - 0.7
    arc = ring(shape, centre, 11 * scale, peak, span=110)
    counter_image = ring(shape, centre, 7 * scale, peak * 0.7, span=30, middle=240)
    return galaxy(shape, centre, radius=4 * scale) + arc + counter_image


@pytest.mark.parametrize("step", [1, -1])
@pytest.mark.parametrize("peak", [0, 2])
def test_the_network_sees_neither_a_quarter_turn_nor_a_mirror(peak, step):
    (view,) = views_of(noisy(lens(peak=peak)))
    turned = View(np.roll(view.polar[..., ::step], SPOKES // 4, -1), view.facts)
    assert networks().judge(turned).log_odds == pytest.approx(
        networks().judge(view).log_odds, abs=1e-3
    )


@settings(max_examples=8)
@given(st.floats(0, 360), st.booleans())
def test_a_turned_or_mirrored_stamp_scores_nearly_the_same(basis, degrees, is_mirrored):
    image = ndimage.gaussian_filter(noisy(lens((121, 121))), 0.6)  # turning then keeps the noise
    turned = ndimage.rotate(image[::-1] if is_mirrored else image, degrees, reshape=False)
    scores = [analyse(each[25:-25, 25:-25], basis).score for each in (image, turned)]
    assert scores[1] == pytest.approx(scores[0], rel=0.15)  # resampling alone scatters it by 2%


@pytest.mark.parametrize(
    "shape, scale", [((33, 33), 1), ((40, 150), 1), ((420, 400), 1), ((240, 240), 5)]
)
def test_a_lens_outscores_its_galaxy_on_a_stamp_of_any_size(basis, shape, scale):
    with_arc, without = (analyse(noisy(lens(shape, scale, peak)), basis).score for peak in (8, 0))
    assert with_arc > 2 and without < -1.5


def test_a_lens_outscores_a_neighbour_and_a_spiral(basis):
    y, x = np.indices((61, 72)) - np.array([29.2, 36.3])[:, None, None]
    radius = np.hypot(x, y) + 0.1
    arms = 25 * np.cos(np.arctan2(y, x) - 2.5 * np.log(radius)) ** 4 * np.exp(-radius / 6)
    impostors = galaxy() + spot(48, 33), galaxy() + ndimage.gaussian_filter(arms, 1)
    assert max(analyse(noisy(each), basis).score for each in impostors) < 1


def test_the_scorer_is_a_few_megabytes():
    assert sum(path.stat().st_size for path in resource_path("scorer").iterdir()) < 6e6
