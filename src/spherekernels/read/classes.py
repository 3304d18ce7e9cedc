"""Checks of the classes: one label a row, and one spelling a class."""

import re
import unicodedata
from collections.abc import Collection

from spherekernels.base.errors import InputError
from spherekernels.read.notes import list_note
from spherekernels.read.tables.cells import any_number
from spherekernels.read.tables.names import ONE_LABEL, loose_name, repeated

_QUOTED = re.compile(r"""[\[({] *['"].*['"](,| ) *['"].*[\])}]""")
_NUMBERS = re.compile(r"[\[({] *-?\d+([, ]+-?\d+)+,? *[\])}]")


def check_classes(classes: Collection[str]) -> list[str]:
    """Stop at several labels a row. Return notes on classes that may be lists, or one class."""
    if several := _in_brackets(classes) or _joined(classes, " *[,;|] *") or _joined(classes, " +"):
        raise InputError(f"A sample has several labels, {several[0]!r}. {ONE_LABEL}")
    notes = []
    alike = set(repeated(map(_blurred, classes)))
    if twins := [name for name in classes if _blurred(name) in alike]:
        cure = "If they are one class, write it in one way."
        notes.append(list_note("Kept apart", twins, "class", "that are spelt almost alike", cure))
    # As a|b beside b|c, where b comes first and last.
    parts = {name: re.split(" *[,;|] *", name) for name in classes}
    firsts = {found[0] for found in parts.values()}
    doubtful = [name for name, (first, *rest) in parts.items() if firsts & (set(rest) - {first})]
    if doubtful := [name for name in doubtful if any_number(name) is None]:
        cure = "Each combination is a class of its own. If that is not meant, keep one label a row."
        notes.append(list_note("Kept", doubtful, "class", "that may list several labels", cure))
    return notes


def _in_brackets(classes: Collection[str]) -> list[str]:
    """Return the lists of several items. [0, 10] is a range, and so is [low, mid] among pairs."""
    numbers = {n: [*map(int, re.findall(r"-?\d+", n))] for n in filter(_NUMBERS.fullmatch, classes)}
    if not all(len(ends) == 2 and ends[0] < ends[1] for ends in numbers.values()):
        return list(numbers)
    are_lists = all(name[:1] + name[-1:] in ("[]", "{}") for name in classes)
    has_single = are_lists and any("," not in name for name in classes)
    return [name for name in classes if _QUOTED.fullmatch(name) or (has_single and "," in name)]


def _joined(classes: Collection[str], separator: str) -> list[str]:
    """Return labels that join others, as a;b does beside a and b, or beside b;a."""
    known = {tuple(re.split(separator, name)): name for name in classes}
    joined = {parts: name for parts, name in known.items() if len(set(parts)) > 1}
    made_of = [name for parts, name in joined.items() if all((part,) in known for part in parts)]
    if separator == " +":  # North East is one class, even beside North and East
        if all(set(parts) <= {"0", "1"} for parts in known):
            return [name for parts, name in known.items() if parts.count("1") > 1]
        turned = {known.get(parts[::-1]) for parts in joined}
        return [name for name in made_of if name in turned or name.replace(" ", "").isdecimal()]
    if all(any_number(name) is not None for name in joined.values()):  # 1,5 may well be a number
        return made_of if len(made_of) == len(joined) and len({p[-1] for p in joined}) > 1 else []
    reordered = set(repeated("\n".join(sorted(parts)) for parts in joined))
    return made_of or [name for p, name in joined.items() if "\n".join(sorted(p)) in reordered]


def _blurred(name: str) -> str:
    number = any_number(name)
    if number is not None and number == number:
        return repr(number)
    return loose_name(unicodedata.normalize("NFKC", name)).rstrip(".")
