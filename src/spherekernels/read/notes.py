"""The wording of lists of users' names, in notes and in errors."""

from collections.abc import Iterable, Sequence
from itertools import islice

SHOWN = 8


class ListNote(str):
    """A note that may cut a list short, and has all of its `names`. Other notes are plain text."""

    names: Sequence[str] = ()


def list_note(verb: str, names: Iterable[object], noun: str, why: str, more: str = "") -> str:
    """Return a note such as: Left out 2 columns of text: 'a', 'b'."""
    whole = [str(name) for name in names]
    note = ListNote(f"{verb} {count_and_quote(whole, noun, why)}. {more}".strip())
    note.names = whole
    return note


def about(file: str, note: str) -> str:
    """Return the note with the name of its file in front."""
    named = ListNote(f"{file}: {note}")
    named.names = getattr(note, "names", ())
    return named


def title_notes(titles: list[str], above: str = "the header") -> list[str]:
    """Return the note on the lines that were skipped at the top of a file, if there are any."""
    return [f"Skipped {count_and_quote(titles, 'line', f'above {above}')}."] if titles else []


def quote_some(names: Iterable[object]) -> str:
    names = list(names)
    shown = ", ".join(repr(_shorten(str(name))) for name in islice(names, SHOWN))
    return shown + (f" and {len(names) - SHOWN:,} more" if len(names) > SHOWN else "")


def count_and_quote(names: Iterable[object], noun: str, why: str) -> str:
    """Return a phrase such as: 2 columns of text: 'a', 'b'."""
    names = list(names)
    plural = "" if len(names) == 1 else "es" if noun.endswith("s") else "s"
    return f"{len(names):,} {noun}{plural} {why}: {quote_some(names)}"


def _shorten(text: str) -> str:
    return text if len(text) <= 60 else f"{text[:28]}…{text[-28:]}"
