"""One t-SNE picture of a data set under the map that suits its kind, as clusters are found in."""

from pathlib import Path

import pandas as pd

from spherekernels.base.sampling import sample_rows, seed_for
from spherekernels.clusters.estimator import projection
from spherekernels.embedding import DEFAULT_PERPLEXITY
from spherekernels.embedding.estimators import TSNE
from spherekernels.maps.kinds import are_places, cluster_map
from spherekernels.pipeline.store import load_dataset
from spherekernels.steps.embedding import TABLES
from spherekernels.study.tables import OVERVIEW, write_tables

_MOST_ROWS, _FEWEST_ROWS = 100_000, 10


def run(data: Path, tables: list[Path], dataset: str, seed: int) -> None:
    loaded, seed = load_dataset(data), seed_for(seed, "picture", dataset)
    if are_places(loaded.X) or len(loaded.ids) < _FEWEST_ROWS:
        write_tables(TABLES, tables, [])  # places have the globe
        return
    loaded = loaded.take(sample_rows(len(loaded.ids), _MOST_ROWS, seed, loaded.classes))
    rows = cluster_map(loaded.X).fit(loaded.X).apply(loaded.X)
    perplexity = min(DEFAULT_PERPLEXITY, (len(loaded.ids) - 1) // 3)
    model = TSNE(perplexity=perplexity, random_state=seed, verbose=True)
    x, y = model.fit_transform(projection(rows, seed)(rows)).T
    about = {"dataset": dataset, "method": "tsne", "seed": 0, "affinity": "euclidean"}
    about |= {"form": OVERVIEW, "perplexity": perplexity}
    points = pd.DataFrame({"id": loaded.ids, "label": loaded.classes, "x": x, "y": y, **about})
    write_tables(TABLES, tables, [{"coordinates": points}])
