"""Pinned files: taken from a local folder if there, and else downloaded whole or not at all."""

import gzip
import hashlib
import os
import zlib
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import pooch

from spherekernels.base.errors import InputError

FOLDER_VARIABLE = "SPHEREKERNELS_DATA"
_RETRIES = 2
_TIMEOUT = 30.0


def fetch(name: str, url: str, sha256: str, cache: Path, folders: Sequence[Path] = ()) -> Path:
    """Return the checked file. A local copy may lie one folder deeper, and may be `name`.gz.

    A download goes to a folder named by its checksum, since two data sets may use one name.
    """
    own = cache / sha256[:16]
    named = [*folders, *map(Path, filter(None, [os.environ.get(FOLDER_VARIABLE)]))]
    places = [*named, *(below for one in named for below in sorted(one.glob("*/"))), own, cache]
    copies = [folder / file for folder in places for file in (name, f"{name}.gz")]
    others = []
    for path in filter(Path.is_file, copies):
        if (found := _digest(path, packed=path.name != name)) == sha256:
            return path
        others.append(f" {path} has the SHA-256 {found}, and the config pins {sha256}.")
    registry = pooch.create(
        own, "", registry={name: sha256}, urls={name: url}, retry_if_failed=_RETRIES
    )
    try:
        registry.fetch(name, downloader=pooch.HTTPDownloader(timeout=_TIMEOUT))
    except (OSError, ValueError) as fault:
        with suppress(OSError):
            own.rmdir()
        raise InputError(
            f"Cannot download {url} ({fault}).{''.join(others)} Save that file as "
            f"{(own / name).absolute()}, or under that name in the config's data_folder, or in "
            f"{FOLDER_VARIABLE}."
        ) from None
    return own / name


def _digest(path: Path, packed: bool) -> str:
    try:
        with gzip.open(path) if packed else path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except (gzip.BadGzipFile, EOFError, zlib.error):
        return "of a damaged archive"
