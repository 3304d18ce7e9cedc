"""Store each kernel's Gram matrix on a sample, at a wide, the reference and a narrow width."""

import json
from pathlib import Path

import numpy as np

from spherekernels.base.files import save_arrays
from spherekernels.base.sampling import sample_rows, seed_for
from spherekernels.kernels.pairwise import CLOSE, map_matrix, pairwise
from spherekernels.kernels.registry import KERNELS
from spherekernels.kernels.widths import concentration_at, typical_distance
from spherekernels.pipeline.store import load_dataset, load_view

_WIDTH_STEPS = {"wide": -3.0, "reference": 0.0, "narrow": 3.0}


def run(
    data: Path,
    views: list[Path],
    grams: Path,
    dataset: str,
    kernels: dict[str, list[str]],
    max_rows: int,
    seed: int,
) -> None:
    """`grams` becomes a folder of npy files, each described by a JSON file, and the rows' ids."""
    grams.mkdir()
    loaded = load_dataset(data)
    sample = sample_rows(len(loaded.ids), max_rows, seed_for(seed, "gram", dataset))
    loaded = loaded.take(sample)
    save_arrays(grams / "rows.npz", id=loaded.ids, label=loaded.classes)
    count = 0
    for view in filter(None, map(load_view, views)):
        H = pairwise(view.rows[sample], close=CLOSE)
        typical = typical_distance(H, view.on_sphere)
        for name in kernels[view.map]:
            for width, step in (
                _WIDTH_STEPS if KERNELS[name].has_width else {"none": np.nan}
            ).items():
                c = concentration_at(step, typical)
                kernel = KERNELS[name].at(c, view.n)
                if name == "linear":  # inner products of the centred rows
                    K = H.mean(axis=0) + H.mean(axis=1, keepdims=True) - H - H.mean()
                else:
                    K = map_matrix(kernel.of_distance(view.n), H)
                about = {
                    "dataset": dataset,
                    "map": view.map,
                    "kernel": name,
                    "n": view.n,
                    "width": width,
                    "width_step": step,
                    "concentration": c,
                    "t": getattr(kernel, "t", None),
                    "theory": "definite" if kernel.positive_definite else "not definite",
                }
                np.save(grams / f"{count:04}.npy", K)
                (grams / f"{count:04}.json").write_text(json.dumps(about))
                count += 1
