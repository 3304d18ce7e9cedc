"""New rows in a finished t-SNE embedding. Each feels only the fitted points, which stay put."""

import math
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from spherekernels.base.arrays import Array, Matrix
from spherekernels.base.threads import map_blocks, slices
from spherekernels.embedding.affinities import neighbour_shares
from spherekernels.embedding.forces.tree import Tree
from spherekernels.embedding.precomputed import nearest_given
from spherekernels.maps.sphere import to_sphere
from spherekernels.neighbours.distances import Distances

# A new row need not hold the embedding together, and fewer neighbours place it more sharply.
_MOST_PERPLEXITY = 5.0
_BLOCK = 256


@dataclass(frozen=True)
class Placer:
    """What a fitted TSNE keeps to place new rows. Pickles name this class and its fields."""

    fitted: Distances | None  # None if the distances were given, as those of new rows then are
    known: int  # see Distances.known
    perplexity: float

    def place(self, X: Matrix, embedding: Array, radius: float | None, n_jobs: int | None) -> Array:
        """Return the points, (len X, axes). A copy of a fitted row gets that row's point.

        With a `radius`, the embedding and the result are unit vectors to points on that sphere.
        """
        perplexity = max(1.0, min(self.perplexity, _MOST_PERPLEXITY))
        k = min(self.known, math.ceil(3 * perplexity))
        if self.fitted is None:
            index, squared = nearest_given(X.tocsr() if sparse.issparse(X) else X, k)
        else:
            index, squared = self.fitted.nearest_to(X, k, n_jobs)
        p, axes = neighbour_shares(squared, min(perplexity, k), n_jobs), embedding.shape[1]
        points = np.pad(embedding * (radius or 1.0), ((0, 0), (0, 3 - axes))).astype(np.float32)
        tree = Tree(len(points))
        tree.update(points.T)

        def of_block(rows: slice) -> Array:
            return tree.place(points[index[rows]], p[rows], radius or 0.0)[:, :axes]

        places = np.vstack(map_blocks(of_block, slices(len(p), _BLOCK), n_jobs))
        if radius:
            places = to_sphere(places.astype(np.float64))
        return np.where(squared[:, :1] == 0, embedding[index[:, 0]], places)
