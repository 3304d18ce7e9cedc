"""The record of what a study wrote, so that it replaces or deletes nothing else.

`.written/` mirrors the study's folder: each file there holds the SHA-256 of its namesake. A file
with no record, or with other content, is the user's. The study's own `work/` needs no record.
"""

import csv
import json
import shutil
import sys
from base64 import urlsafe_b64encode
from itertools import count
from pathlib import Path

from spherekernels.base.errors import WARNING
from spherekernels.pipeline.digests import file_digest

RECORD = ".written"


def is_ours(folder: Path, name: str | Path) -> bool:
    """Whether the study wrote this file of its folder, and nobody has changed it since."""
    record = folder / RECORD / name
    return _is_work(name) or (record.is_file() and record.read_text() == file_digest(folder / name))


def put_in_place(draft: Path, folder: Path, name: str | Path) -> None:
    """Move a whole draft to its name in the folder. A file of the user's there is set aside."""
    target = folder / name
    if target.is_file() and file_digest(target) != file_digest(draft):
        keep_if_users(folder, name)
    target.parent.mkdir(parents=True, exist_ok=True)
    if target.is_dir() and draft.is_dir():
        shutil.rmtree(target)
    shutil.move(draft, target)
    _record(folder, name)


def keep_if_users(folder: Path, name: str | Path) -> None:
    if (folder / name).is_file() and not is_ours(folder, name):
        _set_aside(folder / name)


def _set_aside(path: Path) -> None:
    """Rename a file of the user's to the first free name, such as report-yours.html, and say so."""
    names = (path.with_stem(f"{path.stem}-yours{f'-{n}' if n > 1 else ''}") for n in count(1))
    kept = path.rename(next(name for name in names if not name.exists()))
    # A job's sys.stderr is its log, which nobody reads after a good run.
    line = f"{WARNING}{path} is not as the study wrote it, so it is kept as {kept.name}."
    print(line, file=sys.__stderr__, flush=True)


def listed_files(path: str | Path) -> list[dict[str, str]]:
    """Return the rows of a drawing job's list of its files, if there is one."""
    if not Path(path).exists():
        return []
    with Path(path).open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def start_record(folder: Path, planned: list[Path]) -> None:
    """Begin a folder's record, from Snakemake's notes on when it finished each output there.

    In a folder with no such note, any `planned` output or log that is there is the user's.
    """
    known = False
    for path in [*folder.glob("*"), *folder.glob("*/*"), *planned]:
        note = Path(".snakemake/metadata", urlsafe_b64encode(bytes(path)).decode()[:255])
        if note.is_file() and (ended := json.loads(note.read_bytes()).get("endtime")):
            known = True
            listed = listed_files(path) if path.match("lists/files-*.csv") else []
            for file in [path, *(folder / row["file"] for row in listed)]:
                if file.is_file() and file.stat().st_mtime <= ended + 1:
                    _record(folder, file.relative_to(folder))
    for path in planned:
        if not known and path.exists():
            _set_aside(path)
    (folder / RECORD).mkdir(parents=True, exist_ok=True)


def _record(folder: Path, name: str | Path) -> None:
    if not _is_work(name) and (folder / name).is_file():
        (record := folder / RECORD / name).parent.mkdir(parents=True, exist_ok=True)
        record.write_text(file_digest(folder / name))


def _is_work(name: str | Path) -> bool:
    return Path(name).is_relative_to("work")
