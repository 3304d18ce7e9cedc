"""The arrays that jobs hand to each other, as npz files of plain arrays."""

import json
from collections import defaultdict
from pathlib import Path

import numpy as np
import pandas as pd

from spherekernels.base.files import load_arrays, save_arrays
from spherekernels.maps.views import View
from spherekernels.read.dataset import Dataset
from spherekernels.validation.facts import Facts
from spherekernels.validation.plan import Plan, Split
from spherekernels.validation.plans import kind_of_plan


def save_dataset(path: Path, data: Dataset) -> None:
    """Write all but the documents' text, which no later job needs."""
    table = data.facts.table
    # As JSON, because in an array of text each cell takes the room of the longest.
    facts = json.dumps([table.to_dict("list"), dict(data.facts.roles)]).encode()
    stored = {"ids": data.ids, "facts": np.frombuffer(facts, np.uint8), "texts": None}
    save_arrays(path, **vars(data) | stored)


def load_dataset(path: Path) -> Dataset:
    arrays = load_arrays(path)
    cells, roles = json.loads(arrays.pop("facts").tobytes())
    facts = Facts(pd.DataFrame(cells, arrays.pop("ids")), roles)
    return Dataset(y=arrays.pop("y", None), facts=facts, recipe=str(arrays.pop("recipe")), **arrays)


def save_plan(path: Path, plan: Plan) -> None:
    fields = {
        f"{name} {number}": value
        for number, split in enumerate(plan.splits)
        for name, value in vars(split).items()
    }
    save_arrays(path, kind=plan.name, sentence=plan.sentence, metric=plan.metric, **fields)


def load_plan(path: Path) -> Plan:
    arrays = {name: a if a.ndim else a.item() for name, a in load_arrays(path).items()}
    kind, about = arrays.pop("kind"), (arrays.pop("sentence"), arrays.pop("metric", None))
    splits = defaultdict[str, dict](dict)
    for key, value in arrays.items():
        name, number = key.split()
        splits[number][name] = value
    return kind_of_plan(kind)([Split(**fields) for fields in splits.values()], *about)


def count_rows(dataset: str | Path) -> int:
    with np.load(dataset, allow_pickle=False) as file:
        return len(file["ids"])


def holds_numbers(dataset: str | Path) -> bool:
    """Whether the file is there, and its target is a number."""
    if not Path(dataset).exists():
        return False
    with np.load(dataset, allow_pickle=False) as file:
        return "y" in file and file["y"].dtype.kind == "f"


def save_view(path: Path, view: View | None) -> None:
    """None stands for a map that cannot take the data set."""
    save_arrays(path, **({} if view is None else vars(view)))


def load_view(path: Path) -> View | None:
    arrays = load_arrays(path)
    return View(str(arrays["map"]), arrays["rows"], int(arrays["n"])) if arrays else None
