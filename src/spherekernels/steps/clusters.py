"""Cluster a data set without labels, name the clusters, and save their model."""

from pathlib import Path

import numpy as np
import pandas as pd

from spherekernels.base.arrays import dense
from spherekernels.clusters.communities import centres_of
from spherekernels.clusters.estimator import SphereClustering
from spherekernels.clusters.naming import telling_features, typicality
from spherekernels.maps.depth import uneven_depths
from spherekernels.maps.globe import degrees_of
from spherekernels.maps.kinds import AUTO
from spherekernels.maps.named import SPHERE_MAPS
from spherekernels.pipeline.store import load_dataset
from spherekernels.read.formats.documents import count_words
from spherekernels.read.recipe import Recipe
from spherekernels.steps import headline
from spherekernels.study.confounders import followed_by
from spherekernels.study.saved_model import SavedModel
from spherekernels.study.tables import Table, read_table, write_tables
from spherekernels.study.wording import short_name

TABLES = (
    Table("clusters", "dataset id cluster typicality"),
    Table("cluster_names", "dataset cluster name rows stability map"),
    Table("cluster_levels", "dataset clusters score"),
)
_MARKERS, _IN_A_NAME = 10, 3


def run(
    data: Path,
    samples: Path,
    model: Path,
    tables: list[Path],
    dataset: str,
    n_clusters: int | None,
    map: str,
    keep_rows: bool,
    seed: int,
) -> None:
    loaded = load_dataset(data)
    X, columns, recipe = loaded.X, loaded.columns, Recipe.from_json(loaded.recipe)
    given = {} if map == AUTO else SPHERE_MAPS[map].arguments
    fitted = SphereClustering(n_clusters, random_state=seed, keep_rows=keep_rows, verbose=True)
    fitted._finds_odd_columns = False  # the reader has taken those out
    labels = fitted.set_params(**given).fit(X, groups=loaded.groups).labels_
    SavedModel(fitted, columns, loaded.recipe).save(model)
    found = {
        "id": loaded.ids,
        "cluster": labels,
        "typicality": typicality(fitted._mapped(X), labels),
    }
    facts, are_words = loaded.facts.table, recipe.kind == "documents"
    if recipe.encoder:  # a dimension is no name, so the texts' words stand in
        words = count_words(list(read_table(samples).text))
        X, columns = words.values, np.array(words.names)
    elif not are_words and (depths := uneven_depths(X)) is not None:
        facts = facts.assign(**{"sequencing depth (the row's total)": depths})
    markers = telling_features(X, columns, labels, _MARKERS, are_words)
    tops = markers.groupby("cluster").column.agg(
        lambda top: ", ".join(top[:_IN_A_NAME].map(short_name))
    )
    if recipe.transform == "sphere":  # x, y and z name no place
        centres = np.transpose(degrees_of(centres_of(dense(X), labels)))
        markers, tops = markers[:0], [f"near {lat:.2f}° {lon:.2f}°" for lat, lon in centres]
    names = pd.DataFrame({"rows": np.bincount(labels), "stability": fitted.stability_})
    names = names.assign(cluster=names.index, name=tops, map=fitted._map.name)
    results = {
        "clusters": pd.DataFrame(found),
        "cluster_names": names,
        "cluster_levels": fitted.level_scores_.rename_axis("clusters").reset_index(name="score"),
        "markers": markers,
        "confounders": followed_by(labels, facts),
    }
    write_tables([*TABLES, *headline.TABLES], tables, [results], dataset=dataset)
