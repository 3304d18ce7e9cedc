"""Checks of the classes: one label a row, and one spelling a class."""

import re
import unicodedata
from collections.abc import Collection

from spherekernels.base.errors import InputError
from spherekernels.read.tables.cells import any_number
from spherekernels.read.tables.names import ONE_LABEL, Note, list_note, loose_name, repeated

_LIST = re.compile(r"""[\[({] *(['"].*['"]|[-\d ,]+),? *[\])}]""")


def refuse_several_labels(classes: Collection[str]) -> None:
    """Stop at labels that are lists, or that join other labels, as a;b beside a and b."""
    parts = {name: [part.strip() for part in re.split("[,;|]", name)] for name in classes}
    joined = {name: frozenset(found) for name, found in parts.items() if len(found) > 1}
    reordered = set(repeated("\n".join(sorted(found)) for found in joined.values()))
    twins = [name for name, found in joined.items() if "\n".join(sorted(found)) in reordered]
    twins = [
        name
        for name in twins
        if any(parts[name] != parts[other] and joined[name] == joined[other] for other in twins)
    ]
    known = set(classes)
    made_of = [name for name, found in joined.items() if len(found) > 1 and found <= known]
    if all(any_number(name) is not None for name in joined):  # 1,5 and 2,5 may well be numbers
        are_lists = len(made_of) == len(joined) and len({parts[n][-1] for n in joined}) > 1
        several = made_of if are_lists else []
    else:
        several = twins or made_of
    lists = [name for name in classes if _LIST.fullmatch(name)]
    quoted = [name for name in lists if re.search(r"""['"],? +['"]|['"],['"]""", name)]
    numbers = {name: re.findall(r"-?\d+", name) for name in lists if not re.search("['\"]", name)}
    are_ranges = all(len(n) == 2 and int(n[0]) < int(n[1]) for n in numbers.values())  # as [0, 10]
    numeric = [] if are_ranges else [name for name, found in numbers.items() if len(found) > 1]
    if found := quoted or numeric or several or _unquoted_lists(classes) or _spaced(classes):
        raise InputError(f"A sample has several labels, {found[0]!r}. {ONE_LABEL}")


def _unquoted_lists(classes: Collection[str]) -> list[str]:
    """Return the labels such as [a, b], if all are in brackets and some hold a single class."""
    if not all(name[:1] + name[-1:] in ("[]", "{}") for name in classes):
        return []
    several = [name for name in classes if "," in name]
    return several if len(several) < len(classes) else []


def _spaced(classes: Collection[str]) -> list[str]:
    """Return labels that join others by spaces, where that is sure: North East is one class."""
    known = set(classes)
    parts = {name: name.split() for name in classes if " " in name}
    if all(set(name.split()) <= {"0", "1"} for name in classes):
        return [name for name, found in parts.items() if found.count("1") > 1]
    return [
        name
        for name, found in parts.items()
        if len(set(found)) > 1
        and set(found) <= known
        and ("".join(found).isdecimal() or " ".join(reversed(found)) in known)
    ]


def list_notes(classes: Collection[str]) -> list[Note]:
    """Return a note on classes that may be lists, as a|b and b|c, where b comes first and last."""
    parts = {name: [part.strip() for part in re.split("[,;|]", name)] for name in classes}
    firsts = {found[0] for found in parts.values()}
    doubtful = [
        name
        for name, found in parts.items()
        if firsts & (set(found[1:]) - {found[0]}) and any_number(name) is None
    ]
    why = "that may list several labels"
    cure = "Each combination is a class of its own. If that is not meant, keep one label a row."
    return [list_note("Kept", doubtful, "class", why, cure)] if doubtful else []


def spelling_notes(classes: Collection[str]) -> list[Note]:
    """Return a note on classes that differ only as Ill and ill do, or as 1 and 1.0."""
    blurred = {name: _blurred(name) for name in classes}
    alike = set(repeated(blurred.values()))
    if not (twins := [name for name in classes if blurred[name] in alike]):
        return []
    cure = "If they are one class, write it in one way."
    return [list_note("Kept apart", twins, "class", "that are spelt almost alike", cure)]


def _blurred(name: str) -> str:
    number = any_number(name)
    if number is not None and number == number:
        return repr(number)
    return loose_name(unicodedata.normalize("NFKC", name)).rstrip(".")
