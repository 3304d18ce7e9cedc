"""From a path to bytes and lines of text, within the limits on size."""

import bz2
import gzip
import lzma
import math
import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from io import BytesIO
from pathlib import Path
from typing import Any

from charset_normalizer import CharsetMatch, from_bytes

from spherekernels.base.errors import InputError
from spherekernels.base.limits import LIMITS, check_limit
from spherekernels.read.notes import quote_some
from spherekernels.read.options import spell

_PACKERS: dict[bytes, Any] = {b"\x1f\x8b": gzip, b"BZh91AY": bz2, b"\xfd7zXZ\x00": lzma}
_PACKED = (".gz", ".bz2", ".xz", ".zip")
_NO_CONTENT = re.compile(r"/$|(^|/)(__MACOSX/|\.[^/]*$)")  # folders, and hidden files
_UNMARKED_UTF16 = ["utf_16_le", "utf_16_be"]
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252", *_UNMARKED_UTF16]  # in order of preference


def name_of(source: Any) -> Path:
    """Return a file's path, or what messages call a DataFrame that stands in for a file."""
    return Path("the DataFrame" if hasattr(source, "iloc") else source)


@contextmanager
def as_input_error(what: str) -> Iterator[None]:
    """Turn whatever a library raises on a damaged file into an InputError."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        reason = getattr(error, "strerror", None) or str(error) or type(error).__name__
        raise InputError(f"Cannot read it as {what}: {reason.rstrip('.')}.") from None


def import_extra(module: str, extra: str) -> Any:
    try:
        return import_module(module)
    except ImportError:
        raise InputError(
            f"This format needs {module.partition('.')[0]}, which comes with the extra {extra!r}. "
            f'In the source folder of spherekernels, run: pip install ".[{extra}]"'
        ) from None


def unpack(path: Path) -> tuple[str, bytes]:
    """Return the name and the content of a file, or of the one file that is packed in it.

    The first bytes tell the packing, not the name: browsers unpack a .gz and keep its name.
    """
    with as_input_error("a file"):
        check_limit("bytes", path.stat().st_size)
        with path.open("rb") as file:
            start = file.read(8)
        name = path.stem if path.suffix.lower() in _PACKED else path.name
        for magic, packer in _PACKERS.items():
            if start.startswith(magic) or (packer is bz2 and path.suffix == ".bz2"):
                with packer.open(path) as file:
                    # Seeking counts the bytes, so a file past the limit costs no memory.
                    check_limit("bytes", file.seek(LIMITS["bytes"] + 1))
                    file.seek(0)
                    return name, file.read()
        if path.suffix.lower() not in (".zip", ".qza"):
            return name, path.read_bytes()
        with zipfile.ZipFile(path) as archive:
            members = [m for m in archive.infolist() if not _NO_CONTENT.search(m.filename)]
            if path.suffix.lower() == ".qza":  # QIIME 2 puts the provenance beside the data
                members = [m for m in members if m.filename.split("/")[1:2] == ["data"]]
            if len(members) != 1:
                found = quote_some(member.filename for member in members) or "none"
                raise InputError(f"A zip must hold one file, but it holds {found}. Unpack it.")
            check_limit("bytes", members[0].file_size)
            return members[0].filename, archive.read(members[0])


def checked_archive(content: bytes) -> BytesIO:
    """Return a zip archive, such as an xlsx or npz, unless it unpacks to more than the limit."""
    with zipfile.ZipFile(BytesIO(content)) as archive:
        check_limit("bytes", sum(member.file_size for member in archive.infolist()))
    return BytesIO(content)


def read_lines(content: bytes, encoding: str | None) -> tuple[list[str], list[str]]:
    """Return the lines of a text, and a note if its encoding had to be guessed."""
    match, notes = _best_decoding(content), []
    if match is not None and (match.bom or encoding is None):
        text = str(match)
        if match.encoding == "cp1252":
            cure = f"If accents look wrong, set {spell('encoding')}."
            notes.append(f"The file is not UTF-8, and was read as Windows-1252. {cure}")
    else:
        try:
            text = content.decode(encoding or "utf-8")
        except UnicodeDecodeError as error:
            line = content.count(b"\n", 0, error.start) + 1
            cure = f"Set {spell('encoding')}, or save it as UTF-8."
            raise InputError(f"Line {line} is not {encoding or 'utf-8'} text. {cure}") from None
    text = text.lstrip("\ufeff").rstrip("\x1a\0")
    if "\0" in text:
        raise InputError(f"It is not text. Name its format with {spell('format')}.")
    if "\r" in text:
        text = re.sub(r"\r\r?\n|\r", "\n", text)
    check_limit("rows", text.count("\n") - 1)
    return text.split("\n"), notes


def _best_decoding(content: bytes) -> CharsetMatch | None:
    """Return the most usual of the encodings under which the bytes are text.

    The library's own `best` asks which reads most like prose. A table is none, and it would take
    the UTF-8 of "β-cell" for Windows-1252.
    """

    def is_text(match: CharsetMatch) -> bool:
        text = str(match).rstrip("\0")
        has_lines = "\n" in text or "\r" in text  # almost any bytes decode as UTF-16
        return "\0" not in text and (has_lines or match.encoding not in _UNMARKED_UTF16)

    matches = from_bytes(
        content, threshold=math.inf, cp_isolation=_ENCODINGS, preemptive_behaviour=False
    )
    return next(filter(is_text, sorted(matches, key=lambda m: _ENCODINGS.index(m.encoding))), None)
