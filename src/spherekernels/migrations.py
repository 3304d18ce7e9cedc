"""What users stored with an earlier release, turned into today's objects on the way in.

No other module knows a release. This one works on plain values and names, so any floor may use it.
"""

import sys
from collections.abc import Callable
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any, TypeAlias

State: TypeAlias = dict[str, Any]

# Modules that the pickles of releases 1 and 2 name, and where their classes are today.
_MOVED = {
    "normalizer": {"SphereNormalizer": "maps.normalizer.SphereNormalizer"},
    "embedding.neighbours": {"Distances": "neighbours.distances.Distances"},
    "io": {},
    "io.dataset": {"Dataset": "read.dataset.Dataset"},
    "svm.familiarity": {"Reference": "learner.familiarity.Reference"},
    "svm.grid": {"ScaledKernel": "learner.grid.ScaledKernel"},
    "svm.machine": dict.fromkeys(["Machine", "FittedSvm"], "learner.expansion.Expansion"),
}
_LEVELLED = {"least_lead": 1e-9}  # as a stored model's close votes were


def register_moved_modules() -> None:
    """Let `pickle` find the classes that have moved. Nothing is imported until it asks."""
    for name, classes in _MOVED.items():

        def find(name: str, classes: dict[str, str] = classes) -> Any:
            if name not in classes:
                raise AttributeError(name)
            return _today(classes[name])

        module = sys.modules[f"{__package__}.{name}"] = ModuleType(f"{__package__}.{name}")
        vars(module)["__getattr__"] = find


def _today(path: str) -> Any:
    module, _, name = path.rpartition(".")
    return getattr(import_module(f"{__package__}.{module}"), name)


def _learner(state: State) -> State:
    if old := state.pop("_normalizer", None):  # release 1
        learnt = getattr(old, "idf_", None)
        state["_map"] = _today("maps.named.SphereMap")(old.map, old.counts, old.idf, learnt)
        state["_svm"] = replace(state.pop("_machine"), converged=state.pop("_converged", True))
        state["_calibration"] = state["_reference"] = None
        state["kernel_"] = state["_svm"].kernel.for_rows(state["n_features_in_"])
    if "_svm" in state:
        state["_expansion"] = state.pop("_svm")
    return {"keep_rows": True} | state


def _embedding(state: State) -> State:
    return {"space": "plane"} | ({"radius_": None} if "embedding_" in state else {}) | state


def _dataset(state: State) -> State:
    if "facts" not in state:
        is_test = state.pop("is_test")
        split = None if is_test is None else ["test" if one else "train" for one in is_test]
        roles = {"group": state.pop("groups"), "split": split}
        state["facts"] = _today("validation.facts.Facts").of(state.pop("ids"), **roles)
    return state


_STATES: dict[str, Callable[[State], State]] = {
    "SphereLearner": _learner,
    "NeighbourEmbedding": _embedding,
    "Dataset": _dataset,
    "Heat": lambda state: {"t_bounds": "fixed"} | state,
    "VonMisesFisher": lambda state: {"kappa_bounds": "fixed"} | state,
    "Calibration": lambda state: _LEVELLED | state,
    "ScaledKernel": lambda state: {"step": None, "_drop": None} | state,
}


class Migrating:
    """The base of the classes whose pickles need more than a new address."""

    def __setstate__(self, state: State) -> None:
        for kind in type(self).__mro__:
            state = _STATES.get(kind.__name__, dict)(dict(state))
        getattr(super(), "__setstate__", vars(self).update)(state)


def model_content(about: State, arrays: State) -> tuple[State, State]:
    """Return the JSON part and the arrays of a model's file as today's format has them."""
    if about["format_version"] >= 3:
        return about, arrays
    # Format 1 has no probabilities, and no rows for familiarity.
    absent = {"converged": True, "calibration": None, "pseudoshare": None, "least_share": None}
    about = absent | {"objection": ""} | about
    about["params"] |= {"keep_rows": True}
    about["calibration"] = about["calibration"] and about["calibration"] | _LEVELLED
    about["landmarks"] = None if arrays.get("ridge_is_exact") else about["landmarks"]
    names = {
        "training_rows": "reference_rows",
        "training_classes": "reference_classes",
        "strangeness": "reference_strangeness",
    }
    arrays = arrays | {"ridge_near": 25, "ridge_noise": 0.0}
    return about, {names.get(name, name): value for name, value in arrays.items()}


def with_first_defaults(asked: State, stored: State) -> State:
    """Return the config that a command asks for, with the defaults that its study was made with.

    The command that made a study then still resumes it. Releases 1 and 2 wrote out what they chose
    by the data, and always a number of repeats; today's command leaves that open.
    """
    if not _is_earlier(stored):
        return asked
    baselines = next(iter(stored["datasets"].values()))["baselines"]  # release 1 has them only here
    is_chosen = "auto" in stored["maps"] or baselines == ["none", "standardized"]
    datasets = {name: {"baselines": baselines} | one for name, one in asked["datasets"].items()}
    chosen = {"baselines": stored["baselines"]} | ({"maps": stored["maps"]} if is_chosen else {})
    svm = {"repeats": stored["svm"]["repeats"], "metric": "accuracy"}
    chosen["model"] = stored["model"]  # a study without labels had none
    return chosen | asked | {"datasets": datasets, "svm": svm | asked["svm"]}


def _is_earlier(stored: State) -> bool:
    return stored["svm"]["repeats"] is not None


def carried_file(config: Path, stored: State, name: str) -> Path | None:
    """Return the copy of a data file that came along with a study, if its config names the first.

    Releases 1 and 2 wrote absolute paths. The copy lies to this `config` as the named file lies to
    the first study's. Where the named file is gone, the study was moved with it.
    """
    config, data = config.resolve(), Path(name)
    if not (_is_earlier(stored) and data.is_absolute()):
        return None
    places = [(home, origin) for home in config.parents[:3] for origin in data.parents]
    for home, origin in places:
        copy, first = home / data.relative_to(origin), origin / config.relative_to(home)
        is_carried = not data.exists() or (first.is_file() and first.resolve() != config)
        if is_carried and copy.is_file() and copy.resolve() != data.resolve():
            return copy
    return None
