"""Whether new rows are enough like a model's training rows, in features and scale, to classify."""

from dataclasses import replace

import numpy as np
from scipy import sparse

from spherekernels.base.arrays import Array, Matrix, dense
from spherekernels.base.errors import InputError
from spherekernels.learner.model_file import ModelFile
from spherekernels.maps.named import SphereMap
from spherekernels.read.new_rows import RETRAIN, NewRows
from spherekernels.read.recipe import Recipe
from spherekernels.read.tables.names import quote_some

_LEAST_WEIGHT = 0.75  # of the model's, in the features that the file has
_MOST_CHANGED = 0.1  # of the model's own rows, by the loss of the absent features
_LEAST_COUNTS = 0.5  # of the typical row's, in the model's features
_LEAST_WORDS = 0.2  # lower, because any new text has new words
_LEAST_OF_A_ROW = 0.1
_SCALE_FACTOR = 5
_BY_LUCK = 1e-4  # the chance that a feature is zero in all new rows
_ROWS_TRIED = 500
_NAMES = 4
_OVERRIDE = "To classify the rows all the same, add --allow-mismatch."


def check_match(new: NewRows, model: ModelFile, allow_mismatch: bool = False) -> NewRows:
    """Return the rows with notes on how well they match, or stop where they match too little.

    With `allow_mismatch`, each reason to stop becomes a note, and no row is held back.
    """
    recipe = Recipe.from_json(model.recipe)
    problems = np.where(new.problems != "", new.problems, model.map.problems(new.X))
    new = replace(new, problems=problems)
    if recipe.transform is not None:
        return new
    usable = np.flatnonzero(problems == "")
    if recipe.kind == "documents":
        notes, faults = _match_of_words(new)
    else:
        notes, faults = _match_of_features(new, model)
        if not faults and model.map.counts == "log1p" and usable.size:
            faults = _match_of_scale(new.X[usable], model, recipe)
        if not faults and model.map.map == "zscore" and not model.map.counts and usable.size:
            faults = _match_of_units(new.X[usable], model.map)
        if new.absent.any() and not allow_mismatch:
            why = f"has under {_LEAST_OF_A_ROW:.0%} of its counts in the model's features"
            is_thin = (problems == "") & (new.matched < _LEAST_OF_A_ROW)
            new = replace(new, problems=np.where(is_thin, why, problems))
    if faults and not allow_mismatch:
        raise InputError(" ".join([*faults, _OVERRIDE]))
    doubts = [f"These predictions may be wrong. {fault}" for fault in faults]
    return replace(new, notes=np.array([*new.notes, *notes, *doubts], dtype=str))


def _match_of_words(new: NewRows) -> tuple[list[str], list[str]]:
    notes, shares = _shares(new, "words")
    if not shares.any() or np.median(shares) >= _LEAST_WORDS:
        return notes, []
    fault = (
        f"Too little matches the model. {notes[0]} Only the file has {quote_some(new.unused)}. "
        f"The model has {quote_some(new.columns)}. Prepare the text as the model's was, in "
        "language, stemming and stop words, or train on text like this."
    )
    return notes, [fault]


def _match_of_features(new: NewRows, model: ModelFile) -> tuple[list[str], list[str]]:
    vectors = model.svm.vectors
    vectors = vectors[_spread(vectors.shape[0])]
    filled = _uncentred(vectors, model.map)[:, : model.features]
    if model.map.takes_counts or filled.min() >= 0:
        new = replace(new, absent=new.absent | _zeroed(new, filled, model.svm.decide(vectors)[0]))
    weights = _column_means(filled * filled)
    weights /= weights.sum()
    # A file of a few samples may list only what they hold, and so lack much and yet be whole.
    # `seen` is each feature's chance to be in such a file.
    seen = 1 - (1 - _column_means(filled != 0)) ** new.X.shape[0]
    if (_column_means(new.X != 0) == 0)[~new.absent].any():
        seen[:] = 1
    found = weights[~new.absent].sum()
    on_rows, shares = _shares(new, "counts")
    notes = [
        f"The file has {(~new.absent).sum():,} of the model's {len(new.absent):,} features, which "
        f"carry {_percent(found)} of its weight.",
    ]
    if not new.absent.any():
        return notes + on_rows, []
    is_short = found < _LEAST_WEIGHT * (weights @ seen)
    is_foreign = bool(shares.size) and np.median(shares) < _LEAST_COUNTS
    changed = _share_changed(model, vectors, new.absent & (seen > 0.99))
    if changed:
        what = (
            "training rows cross the mean" if model.regression else "support vectors change class"
        )
        notes.append(f"Without the rest, {_percent(changed)} of its {what}.")
    notes += on_rows
    if not (is_short or is_foreign or changed > _MOST_CHANGED):
        return notes, []
    lacking = [new.columns[j] for j in np.argsort(-weights, kind="stable") if new.absent[j]]
    sentences = ["Too little matches the model.", *notes]
    sentences.append(f"Only the model has, above all, {quote_some(lacking[:_NAMES])}.")
    if new.unused:
        sentences.append(f"Only the file has, above all, {quote_some(new.unused[:_NAMES])}.")
    else:
        shared = np.array(new.columns)[~new.absent]
        sentences.append(f"Both have, for example, {quote_some(shared[:_NAMES])}.")
    return notes, [" ".join([*sentences, RETRAIN])]


def _zeroed(new: NewRows, filled: Matrix, classes: Array) -> Array:
    """Return the features that the file lists with zeros alone, though any class would have them.

    A table that was padded to the model's columns lacks them as much as one without them.
    """
    by_class = [filled[classes == k] != 0 for k in np.unique(classes)]
    # Even a feature that every training row had may be zero in a few new ones.
    rarest = np.minimum(np.min([_column_means(part) for part in by_class], axis=0), 0.5)
    return (_column_means(new.X != 0) == 0) & ((1 - rarest) ** new.X.shape[0] < _BY_LUCK)


def _share_changed(model: ModelFile, vectors: Matrix, absent: Array) -> float:
    """Return the share of the model's own rows whose class changes without these features."""
    if not absent.any():
        return 0.0
    if model.map.map == "zscore":  # a measurement that is absent is not zero
        return 1.0
    rows, onto = _uncentred(vectors, model.map), SphereMap("l2")
    if model.map.centres_rows:
        onto = SphereMap("correlation")
    elif model.map.map == "blend":  # its first part is the fourth root of the shares
        rows, onto = rows[:, : model.features] ** 4, replace(model.map, counts=None, idf=False)
    rest = sparse.csr_array(sparse.csr_array(rows).multiply(~absent))
    if not (left := np.flatnonzero(onto.problems(rest) == "")).size:
        return 1.0
    before, after = (model.svm.decide(rows)[0] for rows in (vectors[left], onto.apply(rest[left])))
    return float(1 - (before == after).sum() / vectors.shape[0])


def _match_of_scale(X: Matrix, model: ModelFile, recipe: Recipe) -> list[str]:
    typical = float(np.median(X.sum(axis=1)))
    if recipe.row_totals:
        low, usual, high = recipe.row_totals
        if min(low, usual / _SCALE_FACTOR) <= typical <= max(high, usual * _SCALE_FACTOR):
            return []
        theirs = f"a typical training row summed to {usual:,.7g}"
    else:
        if (size := _scale_of_training(X[_spread(X.shape[0])], model)) is None:
            return []
        theirs = f"the training rows seem to have been over ten times {size}"
    return [
        f"The scale differs from the model's, and its map {model.map.name} depends on scale. A "
        f"typical row here sums to {typical:,.7g}, but {theirs}. Give the rows in the units of "
        "the training data (counts, proportions or counts per million), or train with --map sqrt, "
        "which ignores scale."
    ]


def _match_of_units(X: Matrix, map: SphereMap) -> list[str]:
    """Compare each column's size with that in the training rows, which the map has recorded."""
    spread = np.nan_to_num(np.asarray(map.spread), posinf=np.nan)
    with np.errstate(all="ignore"):
        ratios = np.sqrt(np.mean(dense(X) ** 2, axis=0)) / np.hypot(np.asarray(map.centre), spread)
    ratios = ratios[ratios > 0]
    if not ratios.size or 1 / _SCALE_FACTOR**2 < np.median(ratios) < _SCALE_FACTOR:
        return []
    return [
        "The scale differs from the model's, and its map zscore depends on scale. The typical "
        f"column here is {np.median(ratios):.2g} times as large as in the training rows. Give the "
        "rows in the units of the training data, or train with --map l2, which ignores scale."
    ]


def _scale_of_training(X: Matrix, model: ModelFile) -> str | None:
    """Return "larger" or "smaller" if the training rows were so by a factor of over ten.

    This is for a model that recorded no totals. log1p evens out large values and leaves small
    ones as they are, so the evenness of its support vectors still tells their scale.
    """

    def evenness_at(factor: float) -> float:
        return float(np.median(_evenness(model.map.apply(X * factor), model.map)))

    known = _evenness(model.svm.vectors, model.map)
    for size, near, far in (("larger", 10, 1e12), ("smaller", 0.1, 1e-12)):
        now, then, limit = map(evenness_at, (1, near, far))
        if max(now, then) < known.min() <= limit or min(now, then) > known.max() >= limit:
            return size
    return None


def _evenness(mapped: Matrix, map: SphereMap) -> Array:
    """Return each row's mean over its root mean square, among the entries that are not zero."""
    rows = _uncentred(mapped, map)
    return rows.sum(axis=1) / np.sqrt((rows != 0).sum(axis=1) * (rows * rows).sum(axis=1))


def _shares(new: NewRows, what: str) -> tuple[list[str], Array]:
    """Return a note on how much of each row the model uses, and the shares that are known."""
    if not (shares := new.matched[~np.isnan(new.matched)]).size:
        return [], shares
    note = (
        f"The model knows {_percent(np.median(shares))} of the typical row's {what}, and "
        f"{_percent(shares.min())} at the least."
    )
    return [note], shares


def _uncentred(mapped: Matrix, map: SphereMap) -> Matrix:
    """Undo a map's centring of the rows, by taking each row's lowest value for its zero."""
    if not map.centres_rows:
        return mapped
    rows = dense(mapped)
    return rows - rows.min(axis=1, keepdims=True)


def _column_means(X: Matrix) -> Array:
    return np.asarray(X.sum(axis=0)).ravel() / X.shape[0]


def _spread(rows: int) -> Array:
    return np.linspace(0, rows - 1, min(rows, _ROWS_TRIED)).astype(int)


def _percent(share: float) -> str:
    return f"{100 * share:.3g}%" if share >= 1e-3 or share == 0 else "under 0.1%"
