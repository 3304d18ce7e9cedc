"""Tables of embeddings whose every dot is known, for the tests of the explorer and the figures."""

import numpy as np
import pandas as pd

from spherekernels.steps.tables import read_study
from spherekernels.study.tables import SPHERE, stack

RUN = {"seed": 0, "affinity": "heat", "perplexity": 30}


def embedded(dataset, ids, labels, layouts, **more):
    """One data set's tables. `layouts` has the first rows' places by method and form."""
    points = [
        pd.DataFrame(dict(zip("xyz", np.transpose(places), strict=False))).assign(
            id=ids[: len(places)], label=labels[: len(places)], method=method, form=form, **RUN
        )
        for (method, form), places in layouts.items()
    ]
    scores = {"rows": len(ids), "trustworthiness": 0.9, "warning": ""}
    runs = [
        {"method": method, "form": form, **RUN, **scores}
        | {"recall_10": 0.5 + 0.1 * (form == SPHERE), "spearman_all": 0.7 - 0.2 * (form == SPHERE)}
        for method, form in layouts
    ]
    sizes = {"rows": len(ids), "source_rows": len(ids), "columns": 3, "classes": len(set(labels))}
    given = {"coordinates": stack(points), "embedding": runs, "datasets": [sizes], **more}
    return {
        name: pd.DataFrame(given[name]).assign(dataset=dataset).reindex(columns=empty.columns)
        if name in given
        else empty
        for name, empty in read_study([]).items()
    }


def many_classes(names):
    """Tight clusters of 8 rows on a grid, 9 to a line."""
    codes = np.repeat(np.arange(len(names)), 8)
    noise = np.random.default_rng(0).normal(0, 0.04, (len(codes), 2))
    places = np.column_stack([codes % 9, codes // 9]) + noise
    ids = [f"r{row}" for row in range(len(codes))]
    return embedded("many", ids, np.array(names)[codes], {("tsne", "standard"): places})
