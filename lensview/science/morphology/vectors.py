"""From one analysed stamp to a vector, and from many vectors to a space to cluster in."""

import numpy as np
from scipy import ndimage

from lensview.model.arrays import Floats
from lensview.model.shapes import Persistence, ShapeOptions
from lensview.science.detectors.search import SearchImage
from lensview.science.morphology import persistence
from lensview.science.morphology.persistence import arc_field, rescaled

_ORIGINAL_SIDE_PX, _RESIDUAL_SIDE_PX = 119, 32  # the paper's stamps; a third of the arc field
_MOST_TO_EMBED = 3000  # kernel PCA needs memory for every pair


def persistence_of(original: Floats, searched: SearchImage, options: ShapeOptions) -> Persistence:
    """Diagrams and images of the residual, or of the (y, x) `original`, in which NaN counts as zero."""
    if options.features == "published":
        image = searched.image if options.on_residual else original
        return persistence.as_published(image, options)
    field = arc_field(searched) if options.on_residual else 0.5 * rescaled(original)
    return persistence.of_diagrams(persistence.bright_features(field), options)


def vector_length(options: ShapeOptions) -> int:
    if options.features in ("persistence", "published"):
        return 2 * options.resolution**2
    return (_RESIDUAL_SIDE_PX if options.on_residual else _ORIGINAL_SIDE_PX) ** 2


def vector_of(original: Floats, searched: SearchImage, options: ShapeOptions) -> Floats:
    """A flat vector of `vector_length`. Pixels are brought to one size, so that any stamps compare."""
    if options.features in ("persistence", "published"):
        return persistence_of(original, searched, options).vector
    image = arc_field(searched) if options.on_residual else rescaled(original)
    side = round(vector_length(options) ** 0.5)
    return ndimage.zoom(image, np.divide(side, image.shape), order=1).ravel().astype(np.float32)


def feature_space(vectors: Floats, options: ShapeOptions) -> Floats:
    """Finite (object, dimension) vectors, in the space in which distances are taken."""
    if options.standardise:
        spread = vectors.std(axis=0)
        spread = np.where(spread > 1e-6 * spread.max(), spread, np.inf)
        vectors = (vectors - vectors.mean(axis=0)) / spread
    elif options.features == "persistence":
        vectors = np.sqrt(np.maximum(vectors, 0))  # so that faint features count too
    if options.features in ("pca", "embedding"):
        return reduced(vectors, options.dimensions, is_linear=options.features == "pca")
    return vectors


def reduced(vectors: Floats, dimensions: int, *, is_linear: bool = True) -> Floats:
    """(object, dimension) vectors in at most `dimensions`, by PCA or by kernel PCA with a Gaussian."""
    from sklearn.decomposition import PCA, KernelPCA

    sample = vectors[:: -(-len(vectors) // _MOST_TO_EMBED)]
    count = max(min(dimensions, len(sample) - 1, vectors.shape[1]), 1)
    width = 1 / (2 * sample.var(axis=0).sum() + 1e-30)
    model = PCA(count) if is_linear else KernelPCA(count, kernel="rbf", gamma=width)
    model.set_params(random_state=0).fit(sample)
    pieces = np.array_split(vectors, -(-len(vectors) // _MOST_TO_EMBED))
    return np.concatenate([model.transform(piece) for piece in pieces]).astype(np.float32)
