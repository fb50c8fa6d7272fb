"""Hierarchical and density-based clustering, at any sample size, and nearest neighbours."""

import numpy as np
from scipy.cluster import hierarchy

from lensview.model.arrays import Floats, Ints
from lensview.model.shapes import Tree

_MOST_LEAVES, _CENTRES = 4000, 1000  # the distances between 4,000 leaves take 64 MB
_MOST_FOR_DENSITY, _DENSITY_DIMENSIONS = 10_000, 12  # HDBSCAN slows quickly with either


def build_tree(points: Floats, method: str) -> Tree:
    """Link finite (object, dimension) `points` by one of scipy's `linkage` methods.

    A large sample is first gathered into k-means centres, since linkage needs N² memory.
    """
    leaves = points
    leaf_of = np.arange(len(points))
    if len(points) > _MOST_LEAVES:
        from sklearn.cluster import MiniBatchKMeans

        model = MiniBatchKMeans(
            _CENTRES, init="random", n_init=1, batch_size=4096, max_iter=20, random_state=0
        ).fit(points)
        used, leaf_of = np.unique(model.labels_, return_inverse=True)
        leaves = model.cluster_centers_[used]
    return Tree(hierarchy.linkage(leaves, method), leaf_of)


def cut_into(tree: Tree, count: int) -> Ints:
    """Clusters numbered from 1, largest first. Identical objects are never parted to make up the count."""
    return _by_size(hierarchy.fcluster(tree.linkage, count, "maxclust")[tree.leaf_of])


def height_for(tree: Tree, count: int) -> float:
    """Halfway between the merges on either side of a cut into `count` clusters."""
    heights = np.r_[0, tree.linkage[:, 2], 1.05 * tree.linkage[-1, 2]]
    place = max(len(heights) - 1 - count, 0)
    return float(heights[place : place + 2].mean())


def count_at(tree: Tree, height: float) -> int:
    """The number of clusters that a cut at this height leaves."""
    return 1 + int(np.count_nonzero(tree.linkage[:, 2] > height))


def by_density(points: Floats) -> Ints:
    """HDBSCAN's clusters from 1, largest first; 0 for an object that is in none."""
    from sklearn.cluster import HDBSCAN
    from sklearn.neighbors import KNeighborsClassifier

    from lensview.science.morphology.vectors import reduced

    points = reduced(points, _DENSITY_DIMENSIONS)
    sample = points[:: -(-len(points) // _MOST_FOR_DENSITY)]
    labels = HDBSCAN(
        min_cluster_size=max(5, len(sample) // 100), min_samples=min(5, len(sample)), copy=True
    ).fit_predict(sample)
    if len(sample) < len(points):
        labels = KNeighborsClassifier(1).fit(sample, labels).predict(points)
    numbered = np.zeros(len(points), int)
    numbered[labels >= 0] = _by_size(labels[labels >= 0])
    return numbered


def _by_size(labels: Ints) -> Ints:
    _, inverse, counts = np.unique(labels, return_inverse=True, return_counts=True)
    return np.argsort(np.argsort(-counts, kind="stable"))[inverse] + 1


def nearest(points: Floats, index: int, count: int) -> Ints:
    """The point itself, and then its nearest neighbours in order."""
    rough = np.einsum("ij,ij->i", points, points) - 2 * (points @ points[index])
    rough[index] = -np.inf
    close = np.argpartition(rough, min(2 * count, len(points) - 1))[: 2 * count]
    exact = np.where(close == index, -1, np.linalg.norm(points[close] - points[index], axis=1))
    return close[np.argsort(exact, kind="stable")[:count]]


def branches(tree: Tree, most_leaves: int) -> tuple[Floats, Floats, Ints]:
    """The top of the tree, to draw: x and y of each merge's corners, and an object under each leaf."""
    drawn = hierarchy.dendrogram(tree.linkage, most_leaves, "lastp", no_plot=True)
    count = len(tree.linkage) + 1
    firsts = []
    for node in drawn["leaves"]:
        while node >= count:
            node = int(tree.linkage[node - count, 0])
        firsts.append(np.argmax(tree.leaf_of == node))
    return np.array(drawn["icoord"]), np.array(drawn["dcoord"]), np.array(firsts)
