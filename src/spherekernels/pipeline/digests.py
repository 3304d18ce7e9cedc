"""Checksums that tell Snakemake when a data file or a step's source has changed."""

import hashlib
import re
from functools import cache
from pathlib import Path

from spherekernels.base.errors import InputError
from spherekernels.read.formats.companions import companions, data_file
from spherekernels.study.sources import Source

_PACKAGE = Path(__file__).parents[1]
_IMPORT = re.compile(r"^ *(?:from|import) (spherekernels[\w.]*)(?: import (\([^)]*\)|.*))?", re.M)


def require_file(path: str) -> str:
    if not Path(path).is_file():
        raise InputError(
            f"there is no file {path!r}. Give its full path, or its path from {Path.cwd()}."
        )
    return path


def file_digest(path: str | Path) -> str:
    with Path(path).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def given_files(entry: Source) -> list[str]:
    """Return the files and folders that a data set's entry names, but for its downloads."""
    given = (*entry.paths, entry.labels, entry.features_of)
    return [name for name in given if name and name not in entry.downloads]


def data_files(entry: Source) -> list[str]:
    """Return the files that are read for those names, with their companions."""
    names = [str(data_file(Path(n))) if Path(n).is_dir() else n for n in given_files(entry)]
    return names + [str(other) for name in names for other in companions(Path(name))]


def source_checksum(entry: Source) -> str | None:
    """Return the SHA-256 of each of its files, joined by spaces."""
    pinned = [download.sha256 for download in entry.downloads.values()]
    return " ".join([*map(file_digest, map(require_file, data_files(entry))), *pinned]) or None


def source_files(module: str) -> list[Path]:
    """Return the module's file, all that it imports from this package, and their templates."""
    found: set[Path] = set()
    pending = [module]
    while pending:
        if (path := _file_of(pending.pop())) and path not in found:
            found.add(path)
            pending += _imports(path)
    folders = {path.parent for path in found}
    return sorted(found.union(*(folder.glob("templates/**/*.*") for folder in folders)))


def source_digest(module: str) -> str:
    """Return one digest of a step's source. Snakemake itself sees no edit to an import."""
    digests = " ".join(map(file_digest, source_files(module)))
    return hashlib.sha256(digests.encode()).hexdigest()[:16]


@cache
def _file_of(name: str) -> Path | None:
    path = _PACKAGE.parent.joinpath(*name.split(".")).with_suffix(".py")
    return path if name.startswith(f"{_PACKAGE.name}.") and path.is_file() else None


@cache
def _imports(path: Path) -> list[str]:
    """Return each module that the file imports from, and each name that may be a module in it."""
    found = _IMPORT.findall(path.read_text(encoding="utf-8"))
    inner = [f"{module}.{name}" for module, names in found for name in re.findall(r"\w+", names)]
    return [module for module, _ in found] + inner
