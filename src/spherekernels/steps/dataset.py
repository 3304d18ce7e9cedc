"""Load a data set, check it, and take the rows that the study uses."""

import hashlib
import json
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse

from spherekernels.base.arrays import dense
from spherekernels.base.errors import InputError
from spherekernels.base.files import guard
from spherekernels.base.sampling import sample_rows, seed_for
from spherekernels.base.threads import serial_blas
from spherekernels.maps.globe import degrees_of
from spherekernels.maps.kinds import are_places
from spherekernels.maps.sphere import to_sphere
from spherekernels.maps.views import usual_map
from spherekernels.pipeline.digests import data_files, source_checksum
from spherekernels.pipeline.store import load_dataset, save_dataset
from spherekernels.read.dataset import Dataset
from spherekernels.read.loaders import LOADERS
from spherekernels.read.options import DEFAULT_LABEL, ReadOptions
from spherekernels.read.reader import read_dataset
from spherekernels.study.sources import Source
from spherekernels.study.tables import FACT, Table
from spherekernels.validation.facts import GROUP, Facts
from spherekernels.validation.folds import FEWEST_FOLDS
from spherekernels.validation.grouping import cures, with_copies_joined, with_subjects
from spherekernels.validation.plans import plan_for
from spherekernels.validation.targets import target_of

_ROWS_KEPT_PER_CLASS = 10

DATASETS = Table(
    "datasets", "dataset rows source_rows columns classes checksum grouping are_places predicts"
)
NOTES = Table("notes", "dataset note")
SAMPLES = Table("samples", "dataset id target text label latitude longitude")
FACTS = Table("facts", "dataset id", prefix=FACT)
TABLES = (DATASETS, NOTES, SAMPLES, FACTS)


def run(
    data: Path,
    summary: Path,
    notes: Path,
    dataset: str,
    source: Source,
    checksum: str | None,
    seed: int,
    located: Sequence[Path] = (),
    same_rows: Sequence[Path] = (),
    lists: Path | None = None,
    samples: Path | None = None,
    facts_table: Path | None = None,
    made: Sequence[Path] = (),  # an input only so that another workflow's rule runs first
) -> None:
    """`located` has the paths of the downloads, and `same_rows` the data set of `same_rows_as`.

    `checksum` is that of the files when the run was planned, if they were there.
    """
    checksum = _require_unchanged(source, checksum)
    whole = _load(source, json.loads(located[0].read_text()) if located else {})
    _require_unchanged(source, checksum)
    if min(whole.X.shape) < 2:
        raise InputError(
            f"{source.path}: Found {len(whole.ids)} row(s) and {len(whole.columns)} column(s) of "
            "numbers. A study needs at least two of each: check the separator and the header."
        )
    used = whole.take(_shared_rows(whole, load_dataset(same_rows[0]))) if same_rows else whole
    sample_seed = seed_for(seed, "sample", dataset)
    used = used.take(
        sample_rows(len(used.ids), source.max_rows, sample_seed, used.classes, _ROWS_KEPT_PER_CLASS)
    )
    if source.reduce_to:
        used = _reduce(used, source.reduce_to)
    facts, grouping = grouped(used, source)
    save_dataset(data, replace(used, facts=facts))
    row = {
        "dataset": dataset,
        "rows": len(used.ids),
        "source_rows": len(whole.ids),
        "columns": len(used.columns),
        "classes": 0 if used.classes is None else len(np.unique(used.classes)),
        "checksum": checksum or _content_digest(whole),
        "grouping": grouping,
        "are_places": are_places(used.X),
        "predicts": source.target or (None if source.label == DEFAULT_LABEL else source.label),
    }
    DATASETS.write(summary, [row])
    shown = [*_files_read(source), *used.notes]
    if lists and used.listed.size:
        shown.append(f"The lists that are cut short here are whole in lists/notes-{dataset}.csv.")
    NOTES.write(notes, [{"dataset": dataset, "note": note} for note in shown])
    if lists:
        _write_lists(lists, used)
    if samples:
        write_samples(samples, dataset, used)
    if facts_table:
        cells = used.facts.table.add_prefix(FACT).assign(dataset=dataset, id=used.ids)
        FACTS.write(facts_table, cells if used.facts.table.size else [])


def grouped(data: Dataset, options: ReadOptions) -> tuple[Facts, str]:
    """Return the facts under which rows that belong together share a fold, and what was guessed."""
    if data.y is None:
        return data.facts, ""
    facts, note, target = data.facts, "", target_of(data.y)
    if options.group is None:
        facts, note = with_subjects(data.X, target, facts)
    if note:
        try:
            plan_for(target, facts, FEWEST_FOLDS, 1, 0)
        except InputError as error:
            name = facts.roles[GROUP]
            raise InputError(f"{name!r} marks repeated subjects. {error} {cures(name)}") from None
    return with_copies_joined(data.X, facts), note


def write_samples(path: Path, dataset: str, data: Dataset) -> None:
    """Write each row's numeric target, the start of its text, and its place. Or else no row."""
    target = data.y if data.classes is None else None
    rows = {"dataset": dataset, "id": data.ids, "target": target, "text": data.texts}
    if is_place := are_places(data.X):
        north, east = degrees_of(dense(data.X))
        rows |= {"label": data.classes, "latitude": north, "longitude": east}
    SAMPLES.write(path, rows if is_place or target is not None or data.texts is not None else [])


def _require_unchanged(source: Source, planned: str | None) -> str | None:
    """Return the files' checksum. Results under an old one would never be brought up to date."""
    found = source_checksum(source)
    digests = ((checksum or "").split() for checksum in (planned, found))
    for path, old, new in zip(data_files(source), *digests, strict=False):
        if old != new:
            raise InputError(f"{path} has changed since this run began. Run the command again.")
    return found


def _files_read(source: Source) -> list[str]:
    """Return a note that names the files. It omits their folders, which differ between machines."""
    if source.loader:
        return []
    what = "labels" if source.label or source.target else "facts"
    labels = f", with the {what} in {Path(source.labels).name}" if source.labels else ""
    return [f"Read {', '.join(Path(path).name for path in source.paths)}{labels}."]


def _write_lists(path: Path, data: Dataset) -> None:
    headings = np.array([re.sub(r": ['\"].*", "", note) for note in data.notes], dtype=object)
    lists = pd.DataFrame({"note": headings[data.listed_in], "name": data.listed})
    lists.map(guard).to_csv(path, index=False, lineterminator="\n")


def _load(source: Source, located: dict[str, str]) -> Dataset:
    if source.loader:
        return LOADERS[source.loader].load(*located.values())
    options = source.model_dump(include=set(ReadOptions.model_fields))
    for name in ("labels", "features_of"):
        options[name] = located.get(options[name], options[name])
    return read_dataset([located.get(name, name) for name in source.paths], **options)


def _shared_rows(data: Dataset, other: Dataset) -> np.ndarray:
    if (missing := other.ids[~np.isin(other.ids, data.ids)]).size:
        raise InputError(
            f"same_rows_as names a data set with the row {str(missing[0])!r}, which this one "
            "lacks. Name the one with fewer rows."
        )
    return np.flatnonzero(np.isin(data.ids, other.ids))


def _reduce(data: Dataset, axes: int) -> Dataset:
    from sklearn.decomposition import PCA  # slow to import, and seldom needed

    if axes >= min(data.X.shape):
        raise InputError(f"reduce_to must be below {min(data.X.shape)}, but is {axes}.")
    map = usual_map(data.X)
    with serial_blas():
        X = PCA(axes, svd_solver="arpack", random_state=0).fit_transform(to_sphere(data.X, map))
    note = (
        f"Reduced to {axes} principal components of the rows under the {map} map, without labels."
    )
    columns = np.array([f"PC{axis + 1}" for axis in range(axes)])
    return replace(data, X=X, columns=columns, notes=np.append(data.notes, note))


def _content_digest(data: Dataset) -> str:
    numbers = data.X.data if sparse.issparse(data.X) else data.X
    # float32 hides the last bits, in which two machines' sines may differ.
    content = numbers.astype("<f4").tobytes() + repr(np.asarray(data.y).tolist()).encode()
    return hashlib.sha256(content).hexdigest()
