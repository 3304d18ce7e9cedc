"""The wording of lists of users' names, in notes and in errors."""

from collections.abc import Iterable, Sequence

SHOWN = 8


class ListNote(str):
    """A note that may cut a list short, and has all of its `names`. Other notes are plain text."""

    names: Sequence[str] = ()


def list_notes(
    verb: str, names: Iterable[object], noun: str, why: str, more: str = ""
) -> list[str]:
    """Return one note such as "Left out 2 columns of text: 'a', 'b'.", or none without names."""
    whole = [str(name) for name in names]
    note = ListNote(f"{verb} {count_and_quote(whole, noun, why)}. {more}".strip())
    note.names = whole
    return [note] if whole else []


def about(file: str, note: str) -> str:
    """Return the note with the name of its file in front."""
    named = ListNote(f"{file}: {note}")
    named.names = getattr(note, "names", ())
    return named


def quote_some(names: Iterable[object]) -> str:
    texts = [str(name) for name in names]
    shown = (text if len(text) <= 60 else f"{text[:28]}…{text[-28:]}" for text in texts[:SHOWN])
    more = f" and {len(texts) - SHOWN:,} more" if len(texts) > SHOWN else ""
    return ", ".join(map(repr, shown)) + more


def count_and_quote(names: Iterable[object], noun: str, why: str) -> str:
    """Return a phrase such as: 2 columns of text: 'a', 'b'."""
    names = list(names)
    plural = "" if len(names) == 1 else "es" if noun.endswith("s") else "s"
    return f"{len(names):,} {noun}{plural} {why}: {quote_some(names)}"
