"""Claims about SNE and t-SNE, on scikit-learn's digits and on clusters of unequal density.

The experiments are fixed, so that a verdict is about the methods and not about a study's data.
"""

from collections.abc import Callable, Mapping
from itertools import combinations, product
from typing import Any, TypeAlias

import numpy as np
from sklearn.datasets import load_digits

from spherekernels.base.arrays import Array
from spherekernels.base.sampling import sample_rows, seed_for
from spherekernels.embedding.quality import QualityScorer, layout_difference
from spherekernels.theory.evidence import Evidence, claim

Method: TypeAlias = Callable[..., Any]  # SNE, TSNE, or anything that takes their arguments

_DIGITS = 500
_STARTS = 4
_LOW_PERPLEXITY = 5
_SPREADS = (1.0, 4.0, 16.0)


def _digits(seed: int) -> Array:
    X, y = load_digits(return_X_y=True)
    return X[sample_rows(len(X), _DIGITS, seed_for(seed, "digits"), y)]


@claim
def crowding(found: Evidence, light_tail: Method, heavy_tail: Method, seed: int) -> None:
    """t-SNE keeps moderate distances apart, where SNE crowds them together."""
    X = _digits(seed)
    scorer = QualityScorer(X)
    separations = {}
    for name, method in (("sne", light_tail), ("tsne", heavy_tail)):
        models = [method(init="random", random_state=seed_for(seed, k)) for k in range(_STARTS)]
        scores = [scorer.scores(model.fit_transform(X)) for model in models]
        for measure in ("separation", "spearman_near", "spearman_moderate", "spearman_far"):
            found.add(measure, np.arange(_STARTS), [s[measure] for s in scores], kernel=name)
        separations[name] = np.array([s["separation"] for s in scores])
    what = "t-SNE's lowest separation of moderate from near pairs, over SNE's highest"
    found.at_least(what, separations["tsne"].min() / separations["sne"].max(), 1.1)


@claim
def local_optima(found: Evidence, methods: Mapping[str, Method], seed: int) -> None:
    """At a low perplexity, an embedding depends on its start, and on the path that descent takes
    from it.

    Measure how far runs differ from other starts, and on other paths from one start. The claim is
    about a low perplexity. The usual one is measured beside it and has no check: there exaggeration
    can erase a start, and SNE's paths often meet.
    """
    X = _digits(seed)
    start = 1e-4 * np.random.default_rng(seed_for(seed, "start")).standard_normal((len(X), 2))
    causes: dict[str, dict[str, Any]] = {
        "start": {"init": "random"},
        "path": {"init": start, "optimizer": "stochastic"},
    }
    for cause, name, perplexity in product(causes, methods, (_LOW_PERPLEXITY, 30)):
        options = causes[cause] | {"perplexity": perplexity}
        seeds = [seed_for(seed, k) for k in range(_STARTS)]
        models = [methods[name](random_state=own, **options) for own in seeds]
        layouts = [model.fit_transform(X) for model in models]
        kl = np.array([model.kl_divergence_ for model in models])
        apart = [layout_difference(*pair) for pair in combinations(layouts, 2)]
        found.add(f"{cause}_kl", perplexity, kl / kl.min() - 1, kernel=name)
        found.add(f"{cause}_layout", perplexity, apart, kernel=name)
        if perplexity == _LOW_PERPLEXITY:
            what = f"{name}, {cause}"
            found.at_least(f"{what}: relative range of KL", np.ptp(kl) / kl.min(), 1e-3)
            found.at_least(f"{what}: largest layout difference", max(apart), 0.01)


@claim
def own_variance(found: Evidence, methods: Mapping[str, Method], seed: int) -> None:
    """Where density varies, a variance per point keeps more neighbours than one for all."""
    random = np.random.default_rng(seed_for(seed, "clusters"))
    size, columns = 120, 5
    centres = 100 * np.eye(columns)
    X = np.vstack(
        [centres[k] + s * random.standard_normal((size, columns)) for k, s in enumerate(_SPREADS)]
    )
    scorer = QualityScorer(X)
    for name, method in methods.items():
        own = scorer.scores(method(random_state=seed).fit_transform(X))["recall_10"]
        # One variance gets its best chance: the best of a grid that spans all three densities.
        sigmas = 2.0 ** np.arange(-1, 6)
        models = [method(sigma=sigma, random_state=seed) for sigma in sigmas]
        shared = [scorer.scores(model.fit_transform(X))["recall_10"] for model in models]
        found.add("one_variance", sigmas, shared, kernel=name)
        found.add("own_variance", sigmas[[0, -1]], own, kernel=name)
        found.at_least(
            f"{name}: gain in 10-neighbour recall over the best σ", own - max(shared), 0.02
        )
