"""Group a survey's objects by shape."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from lensview.model.arrays import Floats, Ints
from lensview.model.basis import Basis
from lensview.model.errors import LensviewError
from lensview.model.handwork import Handwork, Works, without_marks
from lensview.model.results import ResultTable
from lensview.model.settings import Settings
from lensview.model.shapes import ShapeOptions, Tree
from lensview.model.stamp import Stamp
from lensview.science.morphology import clustering
from lensview.science.morphology.vectors import feature_space, vector_length
from lensview.workflows.parallel.workers import Workers
from lensview.workflows.pipeline.batches import Batches, Row
from lensview.workflows.pipeline.candidate import corrected
from lensview.workflows.pipeline.resuming import cache_key, result_cache
from lensview.workflows.survey.survey import Survey

_MOST_VECTOR_BYTES = 2**30
_LEAST_FOR_DENSITY = 5  # the smallest cluster that HDBSCAN is asked for


@dataclass(frozen=True, eq=False)
class ShapeSpace:
    """The objects that could be described, each as a point."""

    rows: Ints
    vectors: Floats
    points: Floats  # the vectors, as distances are taken between them
    values: np.ndarray  # their result rows
    bands: np.ndarray
    set_aside: dict[int, str]  # by row, with the reason


@dataclass(frozen=True, eq=False)
class Grouping:
    space: ShapeSpace
    clusters: Ints
    tree: Tree | None  # HDBSCAN has none

    def members(self, cluster: int) -> Ints:
        """The survey rows of a cluster, nearest to its mean first."""
        inside = np.flatnonzero(self.clusters == cluster)
        points = self.space.points[inside]
        distances = np.linalg.norm(points - points.mean(axis=0), axis=1)
        return self.space.rows[inside[np.argsort(distances, kind="stable")]]

    def summary(self, grades: Sequence[str]) -> Iterator[dict[str, float]]:
        """Each cluster in physical terms: medians, and the share of each of `grades` (by survey row)."""
        own = np.array([grades[row] for row in self.space.rows.tolist()], object)
        for cluster in np.unique(self.clusters).tolist():
            inside = self.clusters == cluster
            values = self.space.values[inside]
            counts = Counter(own[inside].tolist())
            row = {"cluster": cluster, "objects": len(values)}
            for name in ("radius_px", "radius_arcsec", "images", "coverage_deg"):
                row[name] = float(np.median(values[name]))
            for grade in sorted(set(own.tolist()) - {""}):
                row[f"share_{grade}"] = counts[grade] / len(values)
            yield row


def in_words(row: dict[str, float]) -> str:
    def counted(count: float, noun: str) -> str:
        return f"{count:,.0f} {noun}" + "s" * (round(count) != 1)

    arcsec = row["radius_arcsec"]
    images = counted(row["images"], "image")
    radius = f"{arcsec:.2f}″" if np.isfinite(arcsec) else f"{row['radius_px']:.1f} px"
    shape = f"radius {radius}, {images}, {row['coverage_deg']:.0f}° covered"
    shares = {name.removeprefix("share_"): row[name] for name in row if name.startswith("share_")}
    grades = ", ".join(f"{share:.0%} {grade}" for grade, share in shares.items() if share)
    title = f"Cluster {row['cluster']}" if row["cluster"] else "In no cluster"
    size = f"{title}: {counted(row['objects'], 'object')}"
    return "; ".join(filter(None, [size, shape if row["images"] > 0.5 else "no images", grades]))


def shape_space(
    survey: Survey,
    rows: Ints,
    works: Works,
    basis: Basis,
    options: ShapeOptions,
    folder: Path,
    workers: Workers,
) -> ShapeSpace:
    """Describe the shapes of these rows, with the corrections in `works`. `folder` is the cache."""
    length = vector_length(options)
    settings = survey.settings
    if 4 * length * len(rows) > _MOST_VECTOR_BYTES:
        raise LensviewError(
            f"these features suit at most {_MOST_VECTOR_BYTES // (4 * length):,} objects; select fewer"
        )
    features = "pixels" if options.features in ("pca", "embedding") else options.features
    per_stamp = replace(options, standardise=False, dimensions=1, method="ward", features=features)
    key = cache_key(basis.name, settings.band, settings.components, per_stamp)
    cache = result_cache(survey.workspace, folder, f"shapes-{key}")
    place = np.full(len(survey), -1)
    place[rows] = np.arange(len(rows))
    results = ResultTable(len(rows))
    vectors = np.zeros((len(rows), length), np.float32)
    measure = partial(_measure, basis, settings, per_stamp)
    batches = Batches(survey, cache, "Measuring shapes", measure, length, without_marks(works))
    for at, batch in batches.run(rows, workers):
        results.fill(place[at], batch)
        vectors[place[at]] = batch.features
    good = ~np.isin(np.arange(len(rows)), list(results.problems))
    if good.sum() < 2:
        raise LensviewError(
            f"only {good.sum()} of these objects can be analysed; grouping needs at least two"
        )
    aside = {int(rows[number]): cause for number, cause in results.problems.items()}
    vectors = vectors[good] if aside else vectors
    return ShapeSpace(
        rows[good],
        vectors,
        feature_space(vectors, options),
        results.values[good],
        results.bands[good],
        aside,
    )


def check_count(objects: int, clusters: int) -> None:
    if objects < max(clusters, 2):
        raise LensviewError(
            f"{objects} object(s) cannot make {clusters} clusters; ask for fewer, or select more"
        )


def group(space: ShapeSpace, method: str, count: int) -> Grouping:
    if method == "hdbscan":
        if len(space.rows) < _LEAST_FOR_DENSITY:
            raise LensviewError(f"HDBSCAN needs at least {_LEAST_FOR_DENSITY} objects")
        return Grouping(space, clustering.by_density(space.points), None)
    check_count(len(space.rows), count)
    tree = clustering.build_tree(space.points, method)
    return Grouping(space, clustering.cut_into(tree, count), tree)


def _measure(
    basis: Basis, settings: Settings, options: ShapeOptions, stamp: Stamp, work: Handwork
) -> Row:
    analysis = corrected(stamp, work, basis, settings)
    return analysis.row, analysis.shape_vector(options)
