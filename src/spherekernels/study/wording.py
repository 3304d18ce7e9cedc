"""Names, numbers and lists as the page and the figures write them."""

import re
from collections import Counter
from collections.abc import Iterable
from itertools import takewhile
from typing import Any

import pandas as pd

from spherekernels.kernels.registry import KERNELS
from spherekernels.validation.metrics import METRICS

_LONG_NAME, _SHORT_START = 40, 15
_WORD = re.compile(r"[^\W_]+")
# A name that is not here is written as the tables have it.
_SPELLINGS = {
    "rbf": "RBF",
    "vmf": "vMF",
    "matern": "Matérn",
    "model": "the sphere model",
    "forest": "random forest",
    "logistic": "logistic regression",
    "euclidean": "Euclidean",
    "sne": "SNE",
    "tsne": "t-SNE",
    "kl": "KL",
    "clr": "CLR",
    "none": "unmapped",
    "standardized": "standardised",
    **{metric.name: metric.words for metric in METRICS.values()},
    "ridge": "ridge regression",
    "mean": "the mean",
    "total": "the row's total alone",
}
# A linear baseline on a form of the rows: its name, and what the methods text says of it.
_LOG_SHARES = (
    "the logarithm of each feature's share of its sample, after adding half of a deep sample's "
    "smallest share, and standardised each feature; both were learnt from the training samples"
)
_SCREENING = (
    " Where a fit would exceed a million values, each class kept the features that covaried most "
    "with it in the training samples."
)
_FORMS = {
    "log_shares": ("log shares", _LOG_SHARES),
    "tf_idf": ("TF-IDF", "sublinear TF-IDF, with weights learnt from the training samples"),
    "standardized": ("standardised features", "the features, standardised over all samples"),
}


def rival_name(row: Any) -> str:
    """Return the name of a row of the table `headline`, as "ridge regression on log shares"."""
    if (form := getattr(row, "form", None)) not in _FORMS:
        return spelled(row.method)
    penalty = "L1 " if (row.method, form) == ("logistic", "log_shares") else ""
    return f"{penalty}{spelled(row.method)} on {_FORMS[form][0]}"


def rival_methods(headline: pd.DataFrame) -> str:
    """Return the sentences that tell a paper's reader how the linear baselines were fitted."""
    return " ".join(
        f"The {spelled(row.method)} took {_FORMS[row.form][1]}. The strength of its penalty was "
        "chosen by cross-validation within the training samples."
        + _SCREENING
        * rival_name(row).startswith("L1")
        for row in headline.itertuples()
        if getattr(row, "form", None) in _FORMS
    )


def short_name(column: str) -> str:
    """Return a name as it is, or of a long lineage such as k__Bacteria;…;s__coli the last name."""
    ranks = re.split(r"(?<=[;|])", column)
    filled = [k for k, rank in enumerate(ranks) if re.search(r"[^\W\d_]{3}", rank)]
    is_lineage = len(column) > _LONG_NAME and len(ranks) > 2 and filled
    return "".join(ranks[filled[-1] :]).strip() if is_lineage else column


def brief_names(columns: Iterable[str]) -> list[str]:
    """Return features' names without what most long ones share, such as "16S rRNA gene"."""
    names = [short_name(column) for column in columns]
    shared = Counter(word for name in names for word in set(_WORD.findall(name)))
    letters = takewhile(lambda own: len(set(own)) == 1, zip(*names, strict=False))
    common = "".join(own[0] for own in letters)
    start = len(re.sub(r"[^\W_]*$", "", common)) if len(names) > 2 else 0

    def brief(name: str) -> str:
        if len(name) <= _LONG_NAME:
            return name
        name = name[start * (start > _SHORT_START) :]
        words = list(_WORD.finditer(name))
        are_shared = [shared[word[0]] > max(1, len(names) / 2) for word in words]
        ends = (
            k
            for k in range(1, len(words) - 2)
            if all(are_shared[k : k + 3]) and not all(are_shared[:k])
        )
        return name[: words[end - 1].end()] if (end := next(ends, 0)) else name

    briefs = list(map(brief, names))
    return briefs if len(set(briefs)) == len(set(names)) else names


def side_name(tables: Any, toward: str) -> str:
    """Return the class that a feature speaks for, or for a number words such as "lower pH"."""
    has_name = not len(tables["model_classes"]) and predicted_name(tables, "")
    return f"{toward} {predicted_name(tables)}" if has_name else toward


def spelled(name: str) -> str:
    return _SPELLINGS.get(name, name)


def is_kernel(rows: pd.DataFrame) -> pd.Series:
    """Which rows are a kernel's. The column `kernel` also names other learners, as the forest."""
    return rows.kernel.isin(list(KERNELS))


def method_name(map: str, kernel: str) -> str:
    """Return a kernel's name after its map's, or another learner's name alone."""
    return f"{spelled(map)} {spelled(kernel)}" if kernel in KERNELS else spelled(kernel)


def setting_name(affinity: str, form: str, perplexity: float | None = None) -> str:
    """Return the name of an embedding's setting, such as "heat, perplexity 30"."""
    if form != "standard":
        return f"{spelled(affinity)}, {form}"
    return spelled(affinity) + ("" if perplexity is None else f", perplexity {perplexity:g}")


def listed(items: Iterable[str], at_most: int = 12) -> str:
    """Return "a, b and c", with each item once."""
    names = list(dict.fromkeys(items))
    if len(names) > at_most:
        names = [*names[: at_most - 1], f"{len(names) - at_most + 1} more"]
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def named(names: Iterable[str], at_most: int = 12) -> str:
    """Return the tables' names spelled and listed."""
    return listed(map(spelled, names), at_most)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def sentence(words: str) -> str:
    return f"{words[0].upper()}{words[1:]}."


def number(value: float, form: str = ".3g") -> str:
    if form == ".3g" and 1000 <= abs(value) < 1e7:
        form = ",.0f"
    return "" if pd.isna(value) else format(value, form).replace("-", "−")


def p_value(p: float) -> str:
    return "p < 0.0001" if p < 1e-4 else f"p = {p:.2g}"


def distance(km: float) -> str:
    return f"{km:,g} km" if km >= 1 else f"{1000 * km:g} m"


def predicted_name(tables: Any, otherwise: str | None = None) -> str:
    """Return the user's name for what one data set's model predicts."""
    names = tables["datasets"].predicts.dropna()
    usual = "the class" if len(tables["classes"]) else "the target"
    return next(filter(None, names), usual if otherwise is None else otherwise)


def percent(share: float) -> str:
    return number(100 * share, ".1f")


def with_ends(row: Any, name: str) -> str:
    """Return a table's share `name` with its interval, as in "86.2% (78.1 to 91.6)", or else ""."""
    value, low, high = (percent(part) for part in _with_ends(row, name))
    return value and f"{value}% ({low} to {high})"


def share(value: float) -> str:
    """Return a share in percent, to two digits where it is small."""
    return f"{value:.0%}" if value >= 0.1 else f"{100 * value:.2g}%"


def points(share: float) -> str:
    """Return a signed difference. A second decimal keeps a small one from reading as zero."""
    return "0.0" if share == 0 else number(100 * share, "+.2f" if abs(share) < 1e-3 else "+.1f")


def span(low: float, high: float) -> str:
    return points(low) and f"{points(low)} to {points(high)}"


def points_with_ends(row: Any, name: str) -> str:
    """Return a table's difference `name` with its interval, as in "+2.0 (+0.5 to +3.5)"."""
    value, low, high = _with_ends(row, name)
    return points(value) and f"{points(value)} ({span(low, high)})"


def _with_ends(row: Any, name: str) -> list[float]:
    cells = row._asdict() if hasattr(row, "_asdict") else row
    return [cells[name + end] for end in ("", "_low", "_high")]
