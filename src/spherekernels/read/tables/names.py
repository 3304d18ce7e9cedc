"""Users' names for columns, samples and classes: cleaning them, finding them, noting them."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import islice

from spherekernels.base.errors import InputError, suggest
from spherekernels.study.tables import unguard

SHOWN = 8
TEXT_HEADINGS = ("text", "document", "words", "content", "message")
TOTALS = {"total", "totals", "sum", "grand total"}
ONE_LABEL = (
    "A study needs one label a row: keep one, or give each combination a name of its own, as a+b."
)
_INVISIBLE = dict.fromkeys(map(ord, "\ufeff\u200b\u200e\u200f\u2060"))
_NOUN = (
    "sample|samp|u?subj|subject|patient|participant|person|user|customer|case|record|row|obs"
    "|observation|specimen|donor|animal|mouse"
)
_ID = re.compile(
    rf"(?i:#?({_NOUN}|otu|feature|cell|pat|pt)?[- _.]?id|.*[- _.]id|id[- _.][a-z]+"
    rf"|({_NOUN})[- _.]?(no\.?|nr\.?|num|number|code|name|#)|row[ _.]?names?|unnamed: 0)"
    r"|.*[a-z]I[Dd]|__index_level_0__"
)
_SAMPLE_NOUN = re.compile(rf"(?i:#?({_NOUN}))")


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


def clean_text(text: str) -> str:
    """Return a cell in NFC, without outer spaces, invisible marks or a formula's apostrophe."""
    if not text.isascii():
        text = unicodedata.normalize("NFC", text).translate(_INVISIBLE).replace("\xa0", " ")
    return unguard(text.strip())


def loose_name(name: str) -> str:
    """Return a name in lower case with single spaces, so that "Cell_Type" equals "cell type"."""
    return " ".join(clean_text(name).casefold().replace("_", " ").split())


def is_otu_header(name: str) -> bool:
    return loose_name(name).replace(" ", "") in ("#otuid", "otuid", "#featureid")


def is_id_name(name: str) -> bool:
    return _ID.fullmatch(name) is not None


def is_sample_noun(name: str) -> bool:
    return _SAMPLE_NOUN.fullmatch(name) is not None


def find(name: str, names: Sequence[str]) -> int | None:
    """Return the position of `name`, or of the one name that differs only in case or spacing."""
    exact = [j for j, other in enumerate(names) if other == name]
    folded = loose_name(name)
    found = exact or [j for j, other in enumerate(names) if loose_name(other) == folded]
    if len(found) > 1:
        raise InputError(f"{len(found)} columns are named {name!r}. Rename all but one.")
    return found[0] if found else None


def require(name: str, names: Sequence[str], option: str) -> int:
    if (position := find(name, names)) is None:
        hint = suggest(name, names[:2000])
        hint = hint if len(hint) < 200 else f"Its columns are {quote_some(names)}."
        raise InputError(f"It has no column {name!r} for {option}. {hint}")
    return position


def quote_some(names: Iterable[object]) -> str:
    names = list(names)
    shown = ", ".join(repr(_shorten(str(name))) for name in islice(names, SHOWN))
    return shown + (f" and {len(names) - SHOWN:,} more" if len(names) > SHOWN else "")


def count_and_quote(names: Iterable[object], noun: str, why: str) -> str:
    """Return a phrase such as: 2 columns of text: 'a', 'b'."""
    names = list(names)
    plural = "" if len(names) == 1 else "es" if noun.endswith("s") else "s"
    return f"{len(names):,} {noun}{plural} {why}: {quote_some(names)}"


def repeated(names: Iterable[str]) -> list[str]:
    return [name for name, count in Counter(names).items() if count > 1]


def make_unique(names: Sequence[str]) -> list[str]:
    seen: Counter[str] = Counter()
    taken, unique = set(names), []
    for name in names:
        seen[name] += 1
        while seen[name] > 1 and f"{name} ({seen[name]})" in taken:
            seen[name] += 1
        unique.append(name if seen[name] == 1 else f"{name} ({seen[name]})")
    return unique


def numbered(count: int, start: int = 0) -> list[str]:
    return [str(number) for number in range(start, start + count)]


def _shorten(text: str) -> str:
    return text if len(text) <= 60 else f"{text[:28]}…{text[-28:]}"
