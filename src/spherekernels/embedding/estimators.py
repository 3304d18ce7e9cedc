"""SNE and t-SNE as scikit-learn estimators. They differ in the tail and in nothing else."""

import sys
from functools import partial
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from spherekernels.base.arrays import Array, Matrix
from spherekernels.base.errors import InputError, check_choice, check_count, check_positive
from spherekernels.embedding import DEFAULT_PERPLEXITY, DEFAULT_STEPS
from spherekernels.embedding.affinities import (
    conditional_affinities,
    one_variance_affinities,
    one_variance_conditionals,
    perplexity_affinities,
)
from spherekernels.embedding.forces.tails import GAUSSIAN, STUDENT, Tail
from spherekernels.embedding.objective import Objective
from spherekernels.embedding.optimiser import Descent, descend
from spherekernels.embedding.placement import Placer
from spherekernels.embedding.precomputed import given_distances
from spherekernels.embedding.space import FlatSpace, Space, SphereSpace
from spherekernels.maps.normalizer import checked_rows
from spherekernels.migrations import Migrating
from spherekernels.neighbours.distances import (
    Distances,
    euclidean_distances,
    kernel_distances,
    require_spread,
)

TREE_ROWS = {2: 1500, 3: 2000}  # by axes: from here on, the tree is faster than all pairs

_SHARED_DOC = """

    Parameters
    ----------
    n_components : {1, 2, 3}
        The number of axes of the embedding. A sphere, whose points have 3, takes 2 or 3.
    perplexity : float
        The effective number of neighbours of a row, from 1 to N − 1.
    sigma : None, float or "auto"
        None gives each row its own variance, set by the perplexity. A number gives all rows one:
        p_ij ∝ exp(−D_ij² / 2σ²). "auto" is the σ that gives `perplexity` neighbours on average.
    kernel : None, str, or a subclass or instance of SphereKernel other than Cosine
        None means Euclidean distances. A kernel means D² = −log K, on rows scaled to unit length.
        An instance is used as it is. A class or a name, such as "heat", "vmf" or "matern",
        gets the reference width: a concentration of 1 over the rows' median 1 − cos θ. A class
        without `from_concentration` gets its default arguments.
    init : "pca", "random" or an array of shape (N, n_components)
        The starting points. On the sphere, an array has shape (N, 3), and gives directions.
    max_iter : int
        The number of steps. In the first third of them, P is exaggerated 12 times.
    random_state : int, RandomState or None
        Seeds the random start, the batches, and the slight noise that is added on the way.
    n_jobs : int or None
        Threads; None means the cores given to this process. The result does not depend on it.
    optimizer : {"gradient", "stochastic"}
        The full gradient with gains, or a random batch of rows per step and a decaying step.
    n_init : int
        The number of runs, of which the lowest KL is kept. All but the first start at random.
    conditional : bool
        Minimise the mean over rows of KL(Pᵢ‖Qᵢ), as Hinton and Roweis's first SNE does.
    metric : {"euclidean", "precomputed"}
        "precomputed" means that X holds distances, (N, N). If it is sparse, a missing entry is
        no neighbour.
    repulsion : {"auto", "exact", "tree"}
        "tree" approximates the forces, on a grid or with a tree, for t-SNE on the full gradient
        of a joint P. "auto" takes it where it applies and is faster: from 1,500 rows, or 2,000
        in 3 axes.
    verbose : bool
        Print the KL to stderr every 25 steps.
    space : {"plane", "sphere"}
        "sphere" embeds onto the surface of a ball, whose radius is learned. "plane" is flat, in
        `n_components` axes.

    Attributes
    ----------
    embedding_ : array of shape (N, n_components)
        On the sphere: unit vectors, of shape (N, 3).
    radius_ : float or None
        The sphere's. Q is taken from the straight distances between `radius_ * embedding_`.
    kl_divergence_ : float
        KL(P‖Q) of the embedding. Compare such values only on one P.
    kl_history_ : DataFrame
        Columns `iteration` and `kl`: at the start, every 25 steps and at the end.
    kernel_ : SphereKernel or None
        The kernel that was used, with its width.
    repulsion_ : {"exact", "tree"}
    sigma_ : float or None
        The one σ that was used, if any.
    n_iter_ : int

    References
    ----------
    Hinton and Roweis (2002). Stochastic neighbor embedding. NeurIPS.

    van der Maaten and Hinton (2008). Visualizing data using t-SNE. JMLR 9, 2579-2605.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> X = load_iris().data
    >>> METHOD().fit_transform(X).shape, METHOD(space="sphere").fit_transform(X).shape
    ((150, 2), (150, 3))
    """


class NeighbourEmbedding(
    Migrating, ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator
):
    """Minimise KL(P‖Q) between the affinities of the rows and those of their embedded points."""

    _tail: ClassVar[Tail]

    def __init__(
        self,
        n_components: int = 2,
        perplexity: float = DEFAULT_PERPLEXITY,
        sigma: float | str | None = None,
        kernel: Any = None,
        init: Any = "pca",
        max_iter: int = DEFAULT_STEPS,
        random_state: Any = 0,
        n_jobs: int | None = None,
        *,
        optimizer: str = "gradient",
        n_init: int = 1,
        conditional: bool = False,
        metric: str = "euclidean",
        repulsion: str = "auto",
        verbose: bool = False,
        space: str = "plane",
    ) -> None:
        self.n_components = n_components
        self.perplexity = perplexity
        self.sigma = sigma
        self.kernel = kernel
        self.init = init
        self.max_iter = max_iter
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.optimizer = optimizer
        self.n_init = n_init
        self.conditional = conditional
        self.metric = metric
        self.repulsion = repulsion
        self.verbose = verbose
        self.space = space

    def fit(self, X: Any, y: Any = None) -> Self:
        """Embed the rows, and keep their points as `embedding_`. Returns self."""
        space = self._space()
        steps = check_count("max_iter", self.max_iter, 1)
        runs = check_count("n_init", self.n_init, 1)
        check_choice("optimizer", self.optimizer, ("gradient", "stochastic"))
        check_choice("conditional", self.conditional, (False, True))
        random = check_random_state(self.random_state)
        distances = self._distances(checked_rows(self, X, reset=True))
        start = space.start(self.init, distances, random)
        tree = self._uses_tree(len(distances), space.axes)
        P, sigma = self._affinities(distances)
        with Objective(P, self._tail, space, self.n_jobs, self.conditional, tree) as objective:
            descent = self._descend(objective, start, random, run=1)
            for run in range(2, runs + 1):
                start = space.start("random", distances, random)
                other = self._descend(objective, start, random, run)
                descent = other if other.kl[-1] < descent.kl[-1] else descent
        points = descent.embedding
        self.radius_ = float(np.linalg.norm(points[0])) if self.space == "sphere" else None
        self.embedding_ = points / (self.radius_ or 1.0)
        self.kl_divergence_ = float(descent.kl[-1])
        self.kl_history_ = pd.DataFrame({"iteration": descent.iterations, "kl": descent.kl})
        self.kernel_ = distances.kernel
        self.repulsion_ = "tree" if tree else "exact"
        self.sigma_ = sigma
        self.n_iter_ = steps
        self._n_features_out = points.shape[1]
        self._remember(distances)
        return self

    def fit_transform(self, X: Any, y: Any = None) -> Array:
        """Fit, and return the embedding, of shape (N, n_components)."""
        return self.fit(X).embedding_.copy()  # an edit to it must not move what `transform` uses

    def _remember(self, distances: Distances) -> None:
        """Keep what `transform` needs, if there is one."""

    def _space(self) -> Space:
        check_choice("space", self.space, ("plane", "sphere"))
        axes = check_count("n_components", self.n_components, 1)
        check_choice("n_components", axes, (1, 2, 3))
        if self.space == "plane":
            return FlatSpace(axes)
        if axes == 1:
            raise InputError("space='sphere' gives points with 3 coordinates. Drop n_components=1.")
        return SphereSpace()

    def _uses_tree(self, N: int, axes: int) -> bool:
        check_choice("repulsion", self.repulsion, ("auto", "exact", "tree"))
        applies = self._tail.has_tree and self.optimizer == "gradient" and not self.conditional
        if self.repulsion == "tree" and not applies:
            raise InputError(
                "repulsion='tree' is for TSNE with optimizer='gradient' and conditional=False. "
                "Use repulsion='auto'."
            )
        is_faster = TREE_ROWS[axes] <= N
        return self.repulsion == "tree" or (self.repulsion == "auto" and applies and is_faster)

    def _descend(
        self, objective: Objective, start: Array, random: np.random.RandomState, run: int
    ) -> Descent:
        report = partial(self._report, run) if self.verbose else None
        stochastic = self.optimizer == "stochastic"
        return descend(objective, start, self.max_iter, random, stochastic, report)

    def _report(self, run: int, step: int, kl: float) -> None:
        place = f"run {run}/{self.n_init}, step {step}/{self.max_iter}"
        print(f"{type(self).__name__}: {place}, KL {kl:.4f}", file=sys.stderr, flush=True)

    def _distances(self, X: Matrix) -> Distances:
        check_choice("metric", self.metric, ("euclidean", "precomputed"))
        if X.shape[0] == 1:
            raise InputError(
                "X has 1 sample, and an embedding needs at least 2. Pass all rows at once."
            )
        kernel = self.kernel
        if self.metric == "precomputed":
            if kernel is not None:
                raise InputError("A kernel needs rows. With metric='precomputed', use kernel=None.")
            return given_distances(X)
        distances = euclidean_distances(X) if kernel is None else kernel_distances(X, kernel)
        require_spread(distances)
        return distances

    def _affinities(self, distances: Distances) -> tuple[Matrix, float | None]:
        perplexity = check_positive("perplexity", self.perplexity)
        if self.sigma is None:
            by_rows = conditional_affinities if self.conditional else perplexity_affinities
            return by_rows(distances, perplexity, self.n_jobs), None
        is_auto = isinstance(self.sigma, str) and self.sigma == "auto"
        sigma = None if is_auto else check_positive("sigma, unless None or 'auto',", self.sigma)
        by_sigma = one_variance_conditionals if self.conditional else one_variance_affinities
        return by_sigma(distances, sigma, perplexity, self.n_jobs)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.pairwise = tags.input_tags.positive_only = self.metric == "precomputed"
        return tags


class SNE(NeighbourEmbedding):
    __doc__ = "Symmetric stochastic neighbour embedding: q_ij ∝ exp(−‖yᵢ − yⱼ‖²)."
    __doc__ += _SHARED_DOC.replace("METHOD", "SNE")
    _tail = GAUSSIAN


class TSNE(NeighbourEmbedding):
    __doc__ = "t-distributed stochastic neighbour embedding: q_ij ∝ 1 / (1 + ‖yᵢ − yⱼ‖²)."
    __doc__ += _SHARED_DOC.replace("METHOD", "TSNE")
    _tail = STUDENT

    def transform(self, X: Any) -> Array:
        """Place new rows in the fitted embedding, each on its own: (len X, n_components).

        A fitted row gets its fitted point. With metric="precomputed", X holds the distances from
        the new rows to the fitted ones, and a fitted row is known by a stored 0.
        """
        check_is_fitted(self)
        X = checked_rows(self, X, reset=False)
        return self._placer.place(X, self.embedding_, self.radius_, self.n_jobs)

    def _remember(self, distances: Distances) -> None:
        fitted = None if self.metric == "precomputed" else distances
        self._placer = Placer(fitted, distances.known, self.perplexity)


# By their names in a study's tables.
METHODS: dict[str, type[NeighbourEmbedding]] = {"sne": SNE, "tsne": TSNE}
