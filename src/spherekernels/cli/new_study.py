"""Turn the flags of `spherekernels run` into a config, in the folder for the results."""

import argparse
import json
import os
import shlex
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import yaml

from spherekernels.base.errors import InputError
from spherekernels.base.files import written_whole
from spherekernels.cli.arguments import SVM_FLAGS
from spherekernels.cli.inspect import describe, read_given
from spherekernels.maps.kinds import AUTO
from spherekernels.maps.views import usual_map
from spherekernels.migrations import command_defaults
from spherekernels.pipeline.config import resolve_config
from spherekernels.pipeline.digests import source_checksum
from spherekernels.read.dataset import Dataset
from spherekernels.study.config import Config
from spherekernels.study.config_file import read_config_file
from spherekernels.study.methods import OWN_DATA, draw_plan
from spherekernels.study.registry import baselines_for
from spherekernels.study.stages import usual_repeats
from spherekernels.validation.targets import target_of

_HEADER = "# Made by `spherekernels run`. After an edit, run: spherekernels run THIS_FILE\n"
_OUTPUTS = (
    "config.yaml",
    "report.html",
    "summary.txt",
    "provenance.json",
    "model.npz",
    "tables",
    "figures",
    "latex",
    "lists",
    "work",
    "logs",
)


def write_config(arguments: argparse.Namespace) -> Path:
    """Check the data and the flags, and return the path of their config."""
    if arguments.out is None:
        raise InputError("Name a folder for the results, with --out DIR.")
    if arguments.target is not None and (arguments.metric or arguments.class_weight):
        raise InputError("A number is scored by R². Leave out --metric and --class-weight.")
    data, options = read_given(arguments)
    print(describe(data), file=sys.stderr)
    if arguments.quick and data.y is None:
        raise InputError("--quick makes a model, which needs --label or --target.")
    path = arguments.out / "config.yaml"
    defaults, stored = _defaults_for(data, options), _stored_study(path)
    defaults = defaults if stored is None else command_defaults(defaults, stored.as_written())
    config = resolve_config(defaults | _config_for(arguments, data, options), "The options")
    if stored is not None:
        _require_same_study(path, stored, config)
    config = resolve_config(config.as_written() | {"title": arguments.name}, "--name")
    if data.y is not None:
        try:
            draw_plan(target_of(data.y), data.facts, config.svm, 0)
        except InputError as error:
            raise InputError(f"{arguments.data[0]}: {error}") from None
    # Paths start at the study's real folder, so that a study copied with its data reads the copy.
    home = arguments.out.resolve()
    portable = _with_paths(config, lambda name: os.path.relpath(name, home))
    written = (stored or portable).as_written()
    written["title"] = config.title
    # The study's own keys for these stay in force, so that editing them has an effect.
    for inherited in ("maps", "baselines", "class_weight", "costs"):
        del written["datasets"][OWN_DATA][inherited]
    path.parent.mkdir(parents=True, exist_ok=True)
    text = yaml.safe_dump(written, sort_keys=False, allow_unicode=True, default_flow_style=False)
    if stored is None or arguments.name not in (None, stored.title):
        with written_whole(path) as draft:
            draft.write_text(_HEADER + text, encoding="utf-8")
    return path


def _config_for(
    arguments: argparse.Namespace, data: Dataset, options: dict[str, Any]
) -> dict[str, Any]:
    paths = [str(path.resolve()) for path in arguments.data]
    entry = {"path": paths if paths[1:] else paths[0], **options, "max_rows": arguments.max_rows}
    for name in {"labels", "features_of"} & set(entry):
        entry[name] = str(Path(entry[name]).resolve())
    svm = {name: given for name in SVM_FLAGS if (given := getattr(arguments, name)) is not None}
    svm["repeats"] = usual_repeats(min(len(data.ids), arguments.max_rows or len(data.ids)))
    return {
        "study": "study",
        "seed": arguments.seed or 0,
        "results_here": True,
        "model": data.y is not None,
        "theory": False,
        **({"maps": arguments.maps} if arguments.maps else {}),
        "datasets": {OWN_DATA: entry},
        "svm": svm,
        "embedding": {"all_rows": True},
    }


def _defaults_for(data: Dataset, options: dict[str, Any]) -> dict[str, Any]:
    """Return the keys that ask for the best model, and for the learners to set beside it."""
    learners = [] if data.y is None else baselines_for(target_of(data.y))
    baselines = [*Config.model_fields["baselines"].default, *learners]
    return {"maps": [AUTO, *_maps_for(data, options)], "baselines": baselines}


def _maps_for(data: Dataset, options: dict[str, Any]) -> list[str]:
    if options.get("returns"):
        return ["correlation", "l2"]
    return ["l2"] if "latitude" in options else list(dict.fromkeys([usual_map(data.X), "l2"]))


def _with_paths(config: Config, change: Callable[[str], object]) -> Config:
    datasets = {name: entry.with_paths(change) for name, entry in config.datasets.items()}
    return config.model_copy(update={"datasets": datasets})


def _stored_study(path: Path) -> Config | None:
    """Return the study that an earlier `run` left here. Refuses a folder of somebody's results."""
    if path.is_file() and path.read_bytes().startswith(_HEADER[:30].encode()):
        return Config.checked(read_config_file(path))
    if path.is_file() and path.stat().st_size == 0:  # as a full disk could leave it
        path.unlink()
    if taken := [name for name in _OUTPUTS if (path.parent / name).exists()]:
        raise InputError(f"{path.parent} already holds {taken[0]}. Choose another --out.")
    return None


def _require_same_study(path: Path, stored: Config, config: Config) -> None:
    folder = path.parent
    record, entry = folder / "provenance.json", config.datasets[OWN_DATA]
    looks = {"title": None, "figures": None}  # which change no result
    stored = _with_paths(stored, lambda name: (folder / name).resolve())
    files = [name for one in stored.datasets.values() for name in one.paths]
    if files and files != entry.paths:
        difference = f"of {', '.join(files)}"
    elif stored.as_written() | looks != config.as_written() | looks:
        difference = "with other settings"
    elif record.is_file() and json.loads(record.read_bytes())["data_sha256"] != {
        OWN_DATA: source_checksum(entry)
    }:
        difference = "of the data as it was before"
    else:
        return
    raise InputError(
        f"{folder} holds a study {difference}. Choose another --out, or update that study with: "
        f"spherekernels run {shlex.quote(str(path))}"
    )
