"""From one analysed stamp to a vector, and from many vectors to a space to cluster in."""

import numpy as np
from scipy import ndimage

from lensview.model.arrays import Floats
from lensview.model.shapes import Persistence, ShapeOptions
from lensview.science.detectors.search import SearchImage
from lensview.science.morphology import persistence

_ORIGINAL_SIDE_PX, _RESIDUAL_SIDE_PX = 119, 32
_MOST_TO_EMBED = 3000


def persistence_of(original: Floats, searched: SearchImage, options: ShapeOptions) -> Persistence:
    if options.features == "published":
        return persistence.as_published(
            searched.image if options.on_residual else original, options
        )
    field = (
        persistence.arc_field(searched)
        if options.on_residual
        else 0.5 * persistence.rescaled(original)
    )
    return persistence.of_diagrams(persistence.bright_features(field), options)


def vector_length(options: ShapeOptions) -> int:
    if options.features in ("persistence", "published"):
        return 2 * options.resolution**2
    return (_RESIDUAL_SIDE_PX if options.on_residual else _ORIGINAL_SIDE_PX) ** 2


def vector_of(original: Floats, searched: SearchImage, options: ShapeOptions) -> Floats:
    """Pixels are brought to one size, so that stamps of mixed sizes can be compared."""
    if options.features in ("persistence", "published"):
        return persistence_of(original, searched, options).vector
    image = (
        persistence.arc_field(searched) if options.on_residual else persistence.rescaled(original)
    )
    side = round(vector_length(options) ** 0.5)
    return ndimage.zoom(image, np.divide(side, image.shape), order=1).ravel().astype(np.float32)


def feature_space(vectors: Floats, options: ShapeOptions) -> Floats:
    """The space in which distances are taken."""
    if options.standardise:
        spread = vectors.std(axis=0)
        vectors = (vectors - vectors.mean(axis=0)) / np.where(
            spread > 1e-6 * spread.max(), spread, np.inf
        )
    elif options.features == "persistence":
        vectors = np.sqrt(
            np.maximum(vectors, 0)
        )  # so that a faint feature counts beside a bright one
    if options.features in ("pca", "embedding"):
        return reduced(vectors, options.dimensions, is_linear=options.features == "pca")
    return vectors


def reduced(vectors: Floats, dimensions: int, *, is_linear: bool = True) -> Floats:
    """By PCA, or by kernel PCA with a Gaussian kernel."""
    from sklearn.decomposition import PCA, KernelPCA

    sample = vectors[:: -(-len(vectors) // _MOST_TO_EMBED)]
    count = max(min(dimensions, len(sample) - 1, vectors.shape[1]), 1)
    width = 1 / (2 * sample.var(axis=0).sum() + 1e-30)
    model = (
        PCA(count, random_state=0)
        if is_linear
        else KernelPCA(count, kernel="rbf", gamma=width, random_state=0)
    )
    model.fit(sample)
    pieces = np.array_split(vectors, -(-len(vectors) // _MOST_TO_EMBED))
    return np.concatenate([model.transform(piece) for piece in pieces]).astype(np.float32)
