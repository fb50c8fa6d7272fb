"""Does persistence group lenses better than pixels do, or is it only smaller?

    python benchmarks/shapes.py WORK sweep      the persistence-image parameters, on one simulated set
    python benchmarks/shapes.py WORK compare    every kind of feature at equal dimension, on another
    python benchmarks/shapes.py WORK targets    class purity, rotations and speed
    python benchmarks/shapes.py WORK real PATH  the paper's comparison, on real stamps

"targets" reads the "paper" set that accuracy.py leaves in WORK.
"""

import resource
import sys
import time
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np
from common import report
from scipy import ndimage
from scipy.cluster import hierarchy
from scipy.spatial.distance import pdist
from sklearn.metrics import adjusted_rand_score, silhouette_score
from sklearn.neighbors import NearestNeighbors
from yardstick.measure import read_rows

import lensview
from lensview.model.shapes import PUBLISHED, WEIGHTINGS, ShapeOptions
from lensview.science.image.frame import make_frame
from lensview.science.morphology import clustering, persistence
from lensview.science.morphology.vectors import feature_space, reduced, vector_of
from lensview.science.simulation.survey import ANY_HOST, simulate_stamp
from lensview.science.simulation.telescopes import Population, Telescope
from lensview.science.subtraction.basis import build_basis, clean_galaxy

CLASSES = {
    "ring": ("lens", 0.02),
    "arc": ("lens", 0.35),
    "double": ("quasar", 0.45),
    "quad": ("quasar", 0.02),
}
PER_CLASS, DIMENSIONS = 80, 20
KINDS = {
    "persistence, residual (default)": ShapeOptions(),
    "persistence, original": ShapeOptions(on_residual=False),
    "published recipe": PUBLISHED,
    "pixels, residual": ShapeOptions("pixels"),
    "pixels, original": ShapeOptions("pixels", on_residual=False, standardise=True),
}


def scenes_of(images, basis=None):
    basis = basis or build_basis([clean_galaxy(make_frame(image)) for image in images])
    return [lensview.analyse(image, basis).search_image for image in images], basis


def simulated(seed: int):
    rng, images, classes = np.random.default_rng(seed), [], []
    for name, _ in product([*CLASSES, "non-lens"], range(PER_CLASS)):
        kind, offset = CLASSES.get(name, (ANY_HOST, None))
        population = Population(
            einstein_radius_arcsec=(0.6, 2), snr=(30, 200), source_offset=offset
        )
        images.append(simulate_stamp(rng, kind, Telescope(size_px=119), population).image)
        classes.append(name)
    return images, scenes_of(images)[0], np.array(classes)


def points_of(images, scenes, options):
    return feature_space(
        np.array([vector_of(*pair, options) for pair in zip(images, scenes, strict=True)]), options
    )


def cut(points, method: str, count: int):
    return clustering.cut_into(clustering.build_tree(points, method), count)


def judged(points, classes) -> tuple[float, float]:
    """The accuracy of a vote among five neighbours, and the adjusted Rand index of Ward's clusters."""
    codes = np.unique(classes, return_inverse=True)[1]
    neighbours = NearestNeighbors(n_neighbors=5).fit(points).kneighbors(return_distance=False)
    votes = np.array([np.bincount(codes[row]).argmax() for row in neighbours])
    return np.mean(votes == codes), adjusted_rand_score(codes, cut(points, "ward", codes.max() + 1))


def sweep() -> None:
    _, scenes, classes = simulated(1)
    diagrams = [persistence.bright_features(persistence.arc_field(searched)) for searched in scenes]
    for settings in product((5, 10, 20), (0.04, 0.08, 0.16, 0.32), WEIGHTINGS, (False, True)):
        options = ShapeOptions("persistence", True, *settings)
        vectors = np.array([persistence.of_diagrams(pair, options).vector for pair in diagrams])
        print(
            *settings,
            "neighbours {:.2f}, Rand {:.2f}".format(
                *judged(feature_space(vectors, options), classes)
            ),
        )


def compare() -> None:
    images, scenes, classes = simulated(2)
    for name, options in KINDS.items():
        points = points_of(images, scenes, options)
        forms = {f"all {points.shape[1]}": points, f"PCA {DIMENSIONS}": reduced(points, DIMENSIONS)}
        forms[f"kernel PCA {DIMENSIONS}"] = reduced(points, DIMENSIONS, is_linear=False)
        forms["PCA 200"] = reduced(points, 200)
        for form, values in forms.items():
            print(
                f"{name:34}{form:16}",
                "neighbours {:.2f}, Rand {:.2f}".format(*judged(values, classes)),
            )


def purity(clusters, is_lens) -> float:
    return sum(np.bincount(is_lens[clusters == each]).max() for each in set(clusters)) / len(
        clusters
    )


def targets(work: Path) -> None:
    survey, truth = (
        lensview.open_survey(work / "paper-2" / "stamps"),
        read_rows(work / "paper-2" / "truth.csv"),
    )
    bright = [name for name, row in truth.items() if float(row["snr"]) > 30]
    plain = [name for name, row in truth.items() if row["is_lens"] == "0"]
    is_lens, options, rng, runs = (
        np.repeat([1, 0], 121),
        ShapeOptions(),
        np.random.default_rng(0),
        [],
    )
    for part in (slice(121 * n, 121 * (n + 1)) for n in range(3)):
        images = [survey[name].image for name in bright[part] + plain[part]]
        scenes, basis = scenes_of(images)
        start = time.perf_counter()
        points = points_of(images, scenes, options)
        figures = {"vector (ms)": 1000 * (time.perf_counter() - start) / len(images)}
        figures["class purity, default"] = purity(cut(points, options.method, 10), is_lens)
        figures["class purity, published"] = purity(
            cut(points_of(images, scenes, PUBLISHED), "complete", 10), is_lens
        )
        turns = {
            "turned by 90° or mirrored: nearest": (
                1,
                lambda image: rng.choice([np.rot90, np.fliplr])(image),
            ),
            "any angle: among five": (
                5,
                lambda image: ndimage.rotate(image, rng.uniform(0, 360), reshape=False),
            ),
        }
        for name, (count, turn) in turns.items():
            turned = [turn(image) for image in images[:121]]
            found = (
                NearestNeighbors(n_neighbors=count)
                .fit(points)
                .kneighbors(points_of(turned, scenes_of(turned, basis)[0], options))[1]
            )
            figures[name] = np.mean((found == np.arange(121)[:, None]).any(axis=1))
        runs.append(figures)
    report(
        "Three samples of 121 lenses and 121 plain galaxies",
        {name: np.mean([run[name] for run in runs]) for name in runs[0]},
    )

    many = points[rng.integers(len(points), size=100_000)] + 0.02 * rng.standard_normal(
        (100_000, points.shape[1]), np.float32
    )
    figures = {}
    for name, step in {
        "Ward (s)": lambda: cut(many, "ward", 10),
        "HDBSCAN (s)": lambda: clustering.by_density(many),
        "Show similar (s)": lambda: clustering.nearest(many, 5, 48),
    }.items():
        start = time.perf_counter()
        step()
        figures[name] = time.perf_counter() - start
    report(
        "100,000 vectors",
        figures | {"peak memory (GB)": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6},
    )


def real(path: str) -> None:
    """The paper compared raw merge heights, which grow with the dimension; the rest ignore scale."""
    images = [stamp.image for stamp in lensview.open_survey(path)]
    scenes, _ = scenes_of(images)
    for name, options in KINDS.items():
        points = points_of(images, scenes, replace(options, standardise=True))
        equal = reduced(points, DIMENSIONS)
        clusters = cut(equal, "ward", 10)
        figures = {
            "median merge height, complete linkage": np.median(
                hierarchy.linkage(points, "complete")[:, 2]
            )
        }
        figures["the same, over the median distance"] = np.median(
            hierarchy.linkage(points, "complete")[:, 2]
        ) / np.median(pdist(points))
        figures[f"the same, at {DIMENSIONS} dimensions"] = np.median(
            hierarchy.linkage(equal, "complete")[:, 2]
        ) / np.median(pdist(equal))
        report(
            name,
            figures | {"silhouette of 10 Ward clusters there": silhouette_score(equal, clusters)},
        )


if __name__ == "__main__":
    work, mode, *rest = sys.argv[1:]
    {"sweep": sweep, "compare": compare, "targets": lambda: targets(Path(work)), "real": real}[
        mode
    ](*rest)
