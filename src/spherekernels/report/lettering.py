"""Users' text in figures: the fonts that can draw it, and names that fit."""

import os
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from itertools import zip_longest
from pathlib import Path
from unicodedata import east_asian_width

import matplotlib
from fontTools import subset
from matplotlib import font_manager
from matplotlib.font_manager import FontEntry, FontProperties, findfont, fontManager, get_font

FONT = "DejaVu Sans"  # ships with matplotlib, on any machine
# What Linux, macOS and Windows offer for Chinese, Japanese and Korean.
_FALLBACKS = (
    "Noto Sans CJK SC",
    "Noto Sans CJK JP",
    "Noto Sans SC",
    "Source Han Sans SC",
    "WenQuanYi Micro Hei",
    "WenQuanYi Zen Hei",
    "Droid Sans Fallback",
    "Hiragino Sans GB",
    "Arial Unicode MS",
    "Microsoft YaHei",
    "Yu Gothic",
    "Malgun Gothic",
)
# ASCII, small Greek letters, and the signs of our own labels. Others come from the whole font.
_COMMON = [*range(0x80), *range(0x3B1, 0x3CA), *map(ord, "\xa0°±²·×–’…₂→∂−∗≤≥")]
_LEAD_IN = 4  # letters before the first one in which long names differ


@cache
def fonts() -> list[str]:
    """Return the installed families that figures use. A letter comes from the first that has it."""
    # Matplotlib lists the fonts once and for all, and would miss one that was installed later.
    known = {font.fname for font in fontManager.ttflist}
    for path in sorted(set(font_manager.findSystemFonts()) - known):
        with suppress(OSError, RuntimeError, ValueError):  # such as a font of coloured emoji
            fontManager.addfont(path)
    installed = set(fontManager.get_font_names())
    return [FONT, *(family for family in _FALLBACKS if family in installed)]


@cache
def small_font() -> str:
    """Return the name of a copy of our font with the common letters alone, in matplotlib's cache.

    To embed the few letters of a PDF, matplotlib parses the whole font, and that takes longer
    than to draw most figures.
    """
    name, folder = f"{FONT} {matplotlib.__version__} of {len(_COMMON)}", matplotlib.get_cachedir()
    if not (path := Path(folder, f"{name}.ttf")).exists():
        options = subset.Options(drop_tables=["GSUB", "GPOS", "GDEF", "MATH", "FFTM"])
        font, cutter = (
            subset.load_font(str(findfont(FontProperties(family=[FONT]))), options),
            subset.Subsetter(options),
        )
        cutter.populate(unicodes=_COMMON)
        cutter.subset(font)
        font.save(draft := Path(folder, f"{name}.{os.getpid()}"))  # other jobs may write it too
        draft.replace(path)
    fontManager.ttflist.append(FontEntry(str(path), name=name, weight=400, size="scalable"))
    return name


def can_draw(text: str, families: Iterable[str] = ()) -> bool:
    """Whether these fonts, or else the figures' fonts, have every letter."""
    lacking = set("".join(text.split()))
    for family in families or fonts():
        if lacking:
            font = get_font(findfont(FontProperties(family=[family])))
            lacking = {letter for letter in lacking if not font.get_char_index(ord(letter))}
    return not lacking


def columns_of(text: str) -> int:
    """Return a text's width in Latin letters. A Chinese character takes two."""
    return sum(2 if east_asian_width(letter) in "WF" else 1 for letter in text)


def literal(text: str, width: int = 28) -> str:
    """Return a user's text as a label: shortened to fit, and never read as mathematics."""
    text = " ".join(text.split())
    if columns_of(text) > width:
        half = width * len(text) // columns_of(text) // 2
        text = text[:half] + "…" + text[-(half - 1) :]
    return text.replace("$", r"\$")


def drawable(text: str, otherwise: str) -> str:
    """Return a user's text as a label, unless it would show as boxes."""
    return literal(text) if can_draw(text) else otherwise


def drawn_names(labels: Iterable[str]) -> dict[str, str]:
    """Return each class's name in figures: its own, or a number where that would show as boxes."""
    classes, alike = sorted(set(labels)), defaultdict(list)
    for label in classes:
        alike[literal(label)].append(label)
    names: dict[str, str] = {}
    for group in alike.values():
        # Names that differ only in the middle, which is cut, show that part instead.
        differ = (k for k, letters in enumerate(zip_longest(*group)) if len(set(letters)) > 1)
        start = max(0, next(differ, 0) - _LEAD_IN)
        names |= {label: literal("…" * bool(start) + label[start:]) for label in group}
    return {
        label: names[label] if can_draw(label) else f"class #{number}"
        for number, label in enumerate(classes, 1)
    }
