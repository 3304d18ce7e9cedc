"""Users' names for columns, samples and classes: cleaning them, and finding them."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence

from spherekernels.base.errors import InputError, suggest
from spherekernels.base.files import unguard
from spherekernels.read.notes import quote_some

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
        raise InputError(no_column(name, names, option))
    return position


def no_column(name: str, names: Sequence[str], option: str) -> str:
    hint = suggest(name, names[:2000])
    hint = hint if len(hint) < 200 else f"Its columns are {quote_some(names)}."
    return f"It has no column {name!r} for {option}. {hint}"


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
