"""The real data of the benchmarks, from a folder that holds the files named here.

docs/benchmarks.md says where each comes from. A file may be gzipped, and in a subfolder.
"""

from pathlib import Path

import numpy as np
import pandas as pd

from spherekernels import TextEncoder, read_dataset
from spherekernels.base.arrays import Array, Matrix

MICROBIOMES = {
    "gevers ileum": ("gevers-gg-taxatable", "gevers-task-ileum"),
    "gevers rectum": ("gevers-gg-taxatable", "gevers-task-rectum"),
    "ravel white-black": ("ravel-gg-taxatable", "ravel-task-white-black"),
    "ravel black-hispanic": ("ravel-gg-taxatable", "ravel-task-black-hispanic"),
    "ravel nugent-category": ("ravel-gg-taxatable", "ravel-task-nugent-category"),
    "turnbaugh obese-lean": ("turnbaugh-gg-taxatable", "turnbaugh-task-obese-lean-all"),
    "qin cirrhosis": ("qin2014-taxatable", "qin2014-task-healthy-cirrhosis"),
}
NUMBERS = {
    "ravel nugent-score": ("ravel-gg-taxatable", "ravel-task-nugent-score"),
    "ravel ph": ("ravel-gg-taxatable", "ravel-task-ph"),
    "gevers pcdai-ileum": ("gevers-gg-taxatable", "gevers-task-pcdai-ileum"),
    "gevers pcdai-rectum": ("gevers-gg-taxatable", "gevers-task-pcdai-rectum"),
}


def located(folder: Path, stem: str) -> Path:
    if not (found := sorted(folder.rglob(f"{stem}.*"))):
        raise SystemExit(f"{folder} holds no file {stem}.*")
    return found[0]


def microbiome(folder: Path, task: str) -> tuple[Array, Array]:
    """The samples that have a label, in the table's order, as KernelBiome takes them."""
    counts, labels = (
        pd.read_csv(located(folder, stem), sep="\t", index_col=0, dtype=str)
        for stem in (MICROBIOMES | NUMBERS)[task]
    )
    labelled = labels.Var.dropna().index
    ids = [name for name in counts.columns if name in labelled]
    return counts[ids].T.to_numpy(float), labels.Var[ids].to_numpy(str)


def cohorts(folder: Path) -> tuple[Matrix, Array, Array]:
    """Five studies of colorectal cancer: the shares, the diagnoses and each sample's study."""
    shares, facts = (located(folder, f"crc_wirbel_{part}") for part in ("abundance", "metadata"))
    data = read_dataset(shares, "diagnosis", facts)
    return data.X, np.asarray(data.y), data.facts.table["cohort"].to_numpy(str)


def documents(folder: Path, name: str) -> tuple[Matrix, Array]:
    files = [located(folder, f"{name}-{part}-stemmed") for part in ("train", "test")]
    data = read_dataset(files, drop_zero_rows=True)
    return data.X, np.asarray(data.y)


def gene_counts(folder: Path) -> tuple[Matrix, Array]:
    counts, labels = (located(folder, f"RNAmix_celseq2.{part}") for part in ("count", "metadata"))
    data = read_dataset(counts, "mix", labels=labels)
    return data.X, np.asarray(data.y)


def banking(folder: Path, part: str, cache: Path) -> tuple[Array, Array]:
    """Banking77's sentences as unit vectors: the mean of all-MiniLM-L6-v2's token vectors."""
    table, stored = pd.read_csv(located(folder, f"banking77-{part}")), cache / f"banking-{part}.npy"
    if not stored.exists():
        cache.mkdir(parents=True, exist_ok=True)
        np.save(stored, TextEncoder().fit_transform(table.text))
    return np.load(stored), table.category.to_numpy(str)
