"""The error for a user's mistake, and the checks of single arguments that raise it."""

import errno
import math
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from numbers import Integral, Real
from pathlib import Path
from typing import Any

MISTAKE = "spherekernels: error: "
WARNING = "spherekernels: warning: "
NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


class InputError(ValueError):
    """Input that cannot be used. The message names the place and the cure."""


class MissingLabelError(InputError):
    """A table has no column of the label's name. The command line can go on without one."""


@contextmanager
def at(place: object) -> Iterator[None]:
    """Put the place, such as a file's name, before the message of an InputError in this block."""
    try:
        yield
    except InputError as error:
        raise type(error)(f"{place}: {error}") from None


def suggest(wrong: object, choices: Iterable[object]) -> str:
    """The cure for a misspelt name: the nearest valid one, or else all of them."""
    names = [str(choice) for choice in choices]
    nearest = get_close_matches(str(wrong).lower(), names, n=1)
    return f"Did you mean {nearest[0]!r}?" if nearest else f"Use one of: {', '.join(names)}."


def cannot_write(path: str | Path, error: OSError) -> str:
    """The message for a failed write, whose own error often names no file."""
    cure = "Make room there, and run the same command again."
    return f"Cannot write {Path(path).absolute()}: {error.strerror}. {cure}"


def check_choice(name: str, value: object, choices: Iterable[object]) -> None:
    valid = list(choices)
    if value not in valid:
        raise InputError(f"Unknown {name} {value!r}. {suggest(value, valid)}")


def check_positive(name: str, value: Any) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 < float(value) < math.inf:
        raise InputError(f"{name} must be a finite number above 0, but is {value!r}.")
    return float(value)


def check_count(name: str, value: Any, minimum: int) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < minimum:
        raise InputError(f"{name} must be a whole number of at least {minimum}, but is {value!r}.")
    return int(value)
