"""Embed a data set with each method, over seeds, perplexities and affinities."""

import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from spherekernels.base.arrays import Array, Matrix
from spherekernels.base.sampling import sample_rows, seed_for
from spherekernels.embedding.estimators import METHODS
from spherekernels.embedding.quality import QualityScorer, layout_difference
from spherekernels.kernels.base import SphereKernel
from spherekernels.maps.views import View
from spherekernels.neighbours.distances import at_reference_width
from spherekernels.pipeline.store import load_dataset, load_view
from spherekernels.read.dataset import Dataset
from spherekernels.study.stages import EmbeddingSettings
from spherekernels.study.tables import ALL_ROWS, SPHERE, Table, Tables, stack, write_tables

_RUN = "dataset method seed affinity form perplexity"
TABLES = (
    Table(
        "embedding",
        f"{_RUN} map rows sigma repulsion kl trustworthiness continuity recall_5 recall_10 "
        "recall_30 knn_accuracy spearman_near spearman_moderate spearman_far separation "
        "layout_difference warning spearman_all radius",
    ),
    Table("coordinates", f"{_RUN} id label x y z"),
    Table("kl_curves", f"{_RUN} iteration kl"),
    Table("shepard", f"{_RUN} original embedded count"),
)


@dataclass(frozen=True)
class _Input:
    """Rows and the kernel, if any, that gives their affinities."""

    affinity: str
    map: str
    rows: Matrix
    kernel: SphereKernel | None


def run(
    data: Path,
    views: list[Path],
    tables: list[Path],
    dataset: str,
    embedding: EmbeddingSettings,
    seed: int,
) -> None:
    whole = load_dataset(data)
    job_seed = seed_for(seed, "embedding", dataset)
    sample = sample_rows(len(whole.ids), embedding.max_rows, job_seed, whole.classes)
    loaded = whole.take(sample)
    view = next(filter(None, map(load_view, views)), None)
    parts: list[Tables] = []
    for given in _inputs(loaded, view, sample, embedding.affinities):
        scorer = QualityScorer(given.rows, loaded.classes, job_seed)
        for setting in _settings(embedding, len(sample), with_other_forms=not parts):
            for method in METHODS:
                about = {"dataset": dataset, "affinity": given.affinity, "method": method}
                found = _embed(given, about | setting, embedding, job_seed, scorer, loaded)
                parts.append(found if len(parts) < len(METHODS) else _without_detail(found))
    if embedding.all_rows and len(sample) < len(whole.ids):
        parts.extend(_embed_all_rows(whole, view, dataset, embedding, job_seed))
    write_tables(TABLES, tables, parts)


def _embed_all_rows(
    data: Dataset, view: View | None, dataset: str, embedding: EmbeddingSettings, job_seed: int
) -> Iterator[Tables]:
    """Run t-SNE once on all rows, in the first setting, if any affinity can take the data."""
    rows = len(data.ids)
    for given in islice(_inputs(data, view, np.arange(rows), embedding.affinities), 1):
        about = {"dataset": dataset, "affinity": given.affinity, "method": "tsne"}
        about |= _settings(embedding, rows, False)[0] | {"form": ALL_ROWS}
        scorer = QualityScorer(given.rows, data.classes, job_seed)
        once = embedding.model_copy(update={"seeds": 1})
        yield _without_detail(_embed(given, about, once, job_seed, scorer, data))


def _without_detail(found: Tables) -> Tables:
    """Drop the KL curves and Shepard diagrams, which only the first setting keeps."""
    return {name: found[name] for name in ("embedding", "coordinates")}


def _inputs(
    data: Dataset, view: View | None, sample: Array, names: Sequence[str]
) -> Iterator[_Input]:
    for name in names:
        if name == "euclidean":
            yield _Input(name, "none", data.X, None)
        elif view is not None and view.on_sphere:
            rows = view.in_own_dimension(sample)
            yield _Input(name, view.map, rows, at_reference_width(name, rows))


def _settings(
    embedding: EmbeddingSettings, rows: int, with_other_forms: bool
) -> list[dict[str, Any]]:
    highest = max(1, (rows - 1) // 3)
    perplexities = list(dict.fromkeys(min(value, highest) for value in embedding.perplexities))
    settings = list(product(["standard"], perplexities))
    if embedding.textbook and with_other_forms:
        settings.append(("textbook", perplexities[0]))
    if embedding.sphere and with_other_forms:
        settings.append((SPHERE, perplexities[0]))
    return [{"form": form, "perplexity": perplexity} for form, perplexity in settings]


def _embed(
    given: _Input,
    about: dict[str, Any],
    embedding: EmbeddingSettings,
    job_seed: int,
    scorer: QualityScorer,
    data: Dataset,
) -> Tables:
    """Run one method in one setting, from each seed's start. All methods get the same starts."""
    textbook, once = about["form"] == "textbook", about["form"] == ALL_ROWS
    runs, curves, layouts = [], [], []
    for seed in range(embedding.seeds):
        model = METHODS[about["method"]](
            perplexity=about["perplexity"],
            sigma=embedding.sigma if textbook else None,
            optimizer="stochastic" if textbook else "gradient",
            kernel=given.kernel,
            init="pca" if once else "random",
            max_iter=embedding.iterations,
            random_state=seed_for(job_seed, seed),
            verbose=once,
            space="sphere" if about["form"] == SPHERE else "plane",
        )
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", UserWarning)
            layouts.append(model.fit_transform(given.rows))
        runs.append(
            {
                "seed": seed,
                "map": given.map,
                "rows": len(data.ids),
                "sigma": model.sigma_,
                "radius": model.radius_,
                "repulsion": model.repulsion_,
                "kl": model.kl_divergence_,
                **scorer.scores(layouts[-1]),
                "layout_difference": layout_difference(layouts[0], layouts[-1]) if seed else None,
                "warning": " ".join(str(w.message) for w in caught if w.category is UserWarning),
            }
        )
        curves.append(model.kl_history_.assign(seed=seed))
        print(*about.values(), f"seed {seed}: KL {model.kl_divergence_:.3f}")
    axes = dict(zip("xyz", layouts[0].T, strict=False))
    found = {
        "embedding": pd.DataFrame(runs),
        "coordinates": pd.DataFrame({"seed": 0, "id": data.ids, "label": data.classes, **axes}),
        "kl_curves": stack(curves),
        "shepard": scorer.shepard(layouts[0]).assign(seed=0),
    }
    return {name: rows.assign(**about) for name, rows in found.items()}
