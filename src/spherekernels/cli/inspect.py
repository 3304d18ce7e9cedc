"""`spherekernels inspect`: what was read, and what was left out."""

import argparse
import sys
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse

from spherekernels.base.errors import MissingLabelError
from spherekernels.cli.arguments import reading_options
from spherekernels.read.dataset import Dataset
from spherekernels.read.formats.companions import data_file
from spherekernels.read.options import ReadOptions
from spherekernels.read.reader import read_dataset

_SHOWN = 5
_CLASSES_SHOWN = 30


def execute(arguments: argparse.Namespace) -> None:
    print(describe(read_given(arguments)[0]))


def read_given(arguments: argparse.Namespace) -> tuple[Dataset, dict[str, Any]]:
    """Return the data and the options that read it. Without --label, labels may be absent."""
    options = reading_options(arguments)
    ReadOptions.checked(options)  # `read_dataset` cannot tell a given label from its default
    if sum(path.stat().st_size for path in map(data_file, arguments.data) if path.is_file()) > 1e6:
        print("Reading…", file=sys.stderr, flush=True)
    asked = dict(options)
    if encoder := asked.pop("encoder", None):  # a study encodes once, in a job
        from spherekernels.read.encoder import TextEncoder

        TextEncoder(encoder).fit()
        asked["drop_zero_rows"] = True  # it can read a text without a word
    try:
        data = read_dataset(arguments.data, **asked)
    except MissingLabelError:
        if {"label", "target"} & set(options):
            raise
        data = read_dataset(arguments.data, None, **asked)
    if encoder:
        note = f"The encoder {encoder} will turn the texts into vectors, in place of these words."
        data = replace(data, notes=np.append(data.notes, note))
    return data, options if data.y is not None else options | {"label": None}


def describe(data: Dataset) -> str:
    rows, columns = data.X.shape
    filled = np.count_nonzero(data.X.data if sparse.issparse(data.X) else data.X) / (rows * columns)
    lines = [
        f"rows     {rows:,}: {_some(data.ids)}",
        f"columns  {columns:,}: {_some(data.columns)}",
        f"values   {data.X.min():g} to {data.X.max():g}, {100 * filled:.3g}% not zero",
    ]
    if data.y is None:
        lines.append("classes  none, so a study looks for clusters; --label names their column")
    elif data.classes is None:
        lines.append(
            f"target   {data.y.min():g} to {data.y.max():g}, with the mean {data.y.mean():.4g}"
        )
    else:
        names, sizes = np.unique(data.y, return_counts=True)
        shown = [f"{name!r} ({size:,})" for name, size in zip(names.tolist(), sizes, strict=True)]
        more = ", …" if len(shown) > _CLASSES_SHOWN else ""
        lines.append(f"classes  {len(names):,}: {', '.join(shown[:_CLASSES_SHOWN])}{more}")
    if (facts := data.facts.table.columns.to_numpy()).size:
        lines.append(f"facts    {len(facts):,}: {_some(facts, _CLASSES_SHOWN)}")
    if data.groups is not None:
        lines.append(f"groups   {len(np.unique(data.groups)):,}")
    if (cohorts := data.facts.cohorts) is not None:
        lines.append(f"cohorts  {len(set(cohorts)):,}: {_some(np.unique(cohorts), _CLASSES_SHOWN)}")
    if data.is_test is not None:
        lines.append(f"split    {(~data.is_test).sum():,} train, {data.is_test.sum():,} test")
    return "\n".join(lines + [f"note     {note}" for note in data.notes])


def _some(names: np.ndarray, most: int = _SHOWN) -> str:
    shown = [repr(name if len(name) <= 30 else name[:29] + "…") for name in names[:most].tolist()]
    return ", ".join(shown) + (", …" if len(names) > most else "")
