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

from spherekernels.base.errors import InputError, at
from spherekernels.base.files import written_whole
from spherekernels.cli.arguments import ENTRY_FLAGS, SVM_FLAGS
from spherekernels.cli.inspect import describe, read_given
from spherekernels.migrations import carried_file, with_first_defaults
from spherekernels.pipeline.config import resolve_config
from spherekernels.pipeline.digests import given_files, source_checksum
from spherekernels.steps.dataset import grouped
from spherekernels.study.config import Config
from spherekernels.study.config_file import read_config_file
from spherekernels.study.methods import OWN_DATA, draw_plan
from spherekernels.validation.targets import target_of

_HEADER = "# Made by `spherekernels run`. After an edit, run: spherekernels run THIS_FILE\n"
_FILES = ("config.yaml", "provenance.json", "model.npz")
_REPORTS = ("report.html", "report-to-send.html", "summary.txt")
_FOLDERS = ("tables", "figures", "latex", "lists", "work", "logs")


def write_config(arguments: argparse.Namespace) -> Path:
    """Check the data and the flags, and return the path of their config."""
    if arguments.out is None:
        raise InputError("Name a folder for the results, with --out DIR.")
    if arguments.target is not None and (arguments.metric or arguments.class_weight):
        raise InputError("A number is scored by R². Leave out --metric and --class-weight.")
    data, options = read_given(arguments)
    print(describe(data), file=sys.stderr)
    path = arguments.out / "config.yaml"
    follow_carried_data(path)
    stored, asked = _stored_study(path), _config_for(arguments, options)
    asked = asked if stored is None else with_first_defaults(asked, stored.as_written())
    config = resolve_config(asked, "The options")
    if stored is not None:
        _require_same_study(path, stored, config)
    config = resolve_config(config.as_written() | {"title": arguments.name}, "--name")
    if data.y is not None:
        with at(arguments.data[0]):
            facts, note = grouped(data, config.datasets[OWN_DATA])
            if note:
                print(f"note     {note}", file=sys.stderr)
            draw_plan(target_of(data.y), facts, config.svm, 0, positive=arguments.positive)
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


def _config_for(arguments: argparse.Namespace, options: dict[str, Any]) -> dict[str, Any]:
    paths = [str(path.resolve()) for path in arguments.data]
    entry = {"path": paths if paths[1:] else paths[0], **options}
    entry |= {name: getattr(arguments, name) for name in ENTRY_FLAGS}
    for name in {"labels", "features_of"} & set(entry):
        entry[name] = str(Path(entry[name]).resolve())
    if "encoder" in entry and Path(entry["encoder"]).is_dir():
        entry["encoder"] = str(Path(entry["encoder"]).resolve())
    svm = {name: given for name in SVM_FLAGS if (given := getattr(arguments, name)) is not None}
    return {
        "study": "study",
        "seed": arguments.seed or 0,
        "results_here": True,
        **({"maps": arguments.maps} if arguments.maps else {}),
        "datasets": {OWN_DATA: entry},
        "svm": svm,
    }


def _with_paths(config: Config, change: Callable[[str], object]) -> Config:
    datasets = {name: entry.with_paths(change) for name, entry in config.datasets.items()}
    return config.model_copy(update={"datasets": datasets})


def _was_written_by_run(path: Path) -> bool:
    return path.is_file() and path.read_bytes().startswith(_HEADER[:30].encode())


def follow_carried_data(path: Path) -> None:
    """Point a config that `run` wrote to the data that was copied or moved along with it."""
    if not _was_written_by_run(path):
        return
    given = read_config_file(path)
    with at(path):
        config = Config.checked(given)
    names = {name for entry in config.datasets.values() for name in given_files(entry)}
    text = before = path.read_text(encoding="utf-8")
    # Only the paths are replaced, from the last, so that the user's comments stay.
    for token in reversed(list(yaml.scan(before))):
        name = token.value if isinstance(token, yaml.ScalarToken) else ""
        if name in names and (copy := carried_file(path, config.as_written(), name)):
            new = json.dumps(os.path.relpath(copy, path.resolve().parent), ensure_ascii=False)
            text = text[: token.start_mark.index] + new + text[token.end_mark.index :]
            print(f"note: {path} now reads {copy}, in place of {name}.", file=sys.stderr)
    if text != before:
        with written_whole(path) as draft:
            draft.write_text(text, encoding="utf-8")


def _stored_study(path: Path) -> Config | None:
    """Return the study that an earlier `run` left here. Refuses a folder of somebody's results."""
    if _was_written_by_run(path):
        return Config.checked(read_config_file(path))
    if path.is_file() and path.stat().st_size == 0:  # as a full disk could leave it
        path.unlink()
    if taken := [name for name in _FILES + _REPORTS + _FOLDERS if (path.parent / name).exists()]:
        raise InputError(f"{path.parent} already holds {taken[0]}. Choose another --out.")
    return None


def _require_same_study(path: Path, stored: Config, config: Config) -> None:
    folder = path.parent
    record, entry = folder / "provenance.json", config.datasets[OWN_DATA]
    looks = {"title": None, "figures": None}  # which change no result
    stored = _with_paths(stored, lambda name: (folder / name).resolve())
    files = [name for one in stored.datasets.values() for name in one.paths]
    checksums = record.is_file() and json.loads(record.read_bytes())["data_sha256"]
    if files and files != entry.paths:
        difference = f"of {', '.join(files)}"
    elif stored.as_written() | looks != config.as_written() | looks:
        difference = "with other settings"
    elif checksums and checksums != {OWN_DATA: source_checksum(entry)}:
        difference = "of the data as it was before"
    else:
        return
    raise InputError(
        f"{folder} holds a study {difference}. Choose another --out, or update that study with: "
        f"spherekernels run {shlex.quote(str(path))}"
    )
