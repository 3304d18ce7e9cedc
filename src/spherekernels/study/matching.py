"""Whether new rows are enough like a model's training rows to classify, by two rules.

The file and the model must share most of what each holds, and a map that depends on scale or depth
must get that of its training. The model's vectors stand in, roughly, for its training rows.
"""

from dataclasses import replace

import numpy as np
from scipy import sparse

from spherekernels.base.arrays import BY_POSITION, Array, Matrix, dense
from spherekernels.base.errors import InputError
from spherekernels.learner.clumps import SMALLEST_CLUMP
from spherekernels.maps.compositions import COMPOSITION_MAPS, least_values, shares
from spherekernels.maps.named import SphereMap
from spherekernels.maps.ranks import RANKS
from spherekernels.read.new_rows import RETRAIN, NewRows
from spherekernels.read.notes import quote_some
from spherekernels.read.recipe import Recipe
from spherekernels.study.saved_model import SavedModel

_LEAST_WEIGHT = 0.75  # of the model's, in the features that the file has
_MOST_CHANGED = 0.1  # of the model's own rows, by the loss of the absent features
# Of the typical row's, in the model's features. Any new text has new words.
_LEAST_KNOWN = {"counts": 0.5, "words": 0.2}
_LEAST_OF_A_ROW = 0.1
_SCALE_FACTOR = 5
_BY_LUCK = 1e-4  # the chance that a feature is zero in all new rows
_ROWS_TRIED = 500
_PREPARE = "Prepare the text as the model's was, in language, stemming and stop words."


def check_match(new: NewRows, model: SavedModel, allow_mismatch: bool) -> tuple[NewRows, str]:
    """Return the rows with notes on how well they match, or stop where they match too little.

    With `allow_mismatch`, no row is held back, and a reason to stop is returned as a caution.
    """
    recipe = Recipe.from_json(model.recipe)
    problems = np.where(new.problems != "", new.problems, model.map.problems(new.X))
    new = replace(new, problems=problems)
    if recipe.transform or recipe.encoder:
        return new, ""
    notes, fault = _overlap(new, model, "words" if recipe.kind == "documents" else "counts")
    if recipe.kind != "documents":
        if (usable := np.flatnonzero(problems == "")).size:
            # Coarse rows lack the rare features too, so depth may be why too little matches.
            is_known = not fault or np.median(new.matched[usable]) >= _LEAST_KNOWN["counts"]
            depth = _other_depth(new.X[usable], model) if is_known else ""
            fault = f"{depth} {fault or _other_scale(new.X[usable], model, recipe)}".strip()
        if new.absent.any() and not allow_mismatch:
            why = f"has under {_LEAST_OF_A_ROW:.0%} of its counts in the model's features"
            is_thin = (problems == "") & (new.matched < _LEAST_OF_A_ROW)
            new = replace(new, problems=np.where(is_thin, why, problems))
    if fault and not allow_mismatch:
        raise InputError(f"{fault} To classify the rows all the same, add --allow-mismatch.")
    caution = fault and f"These predictions may be wrong. {fault}"
    return replace(new, notes=np.array([*new.notes, *notes], dtype=str)), caution


def _overlap(new: NewRows, model: SavedModel, unit: str) -> tuple[list[str], str]:
    """Return notes on what the file and the model share, and why that is too little, if it is."""
    vectors = model.vectors[_spread(model.vectors.shape[0])]
    rows = _uncentred(vectors, model.map)[:, : len(model.columns)]
    weights, absent = (rows * rows).mean(axis=0), new.absent
    notes, is_short = [], False
    if unit == "counts":
        is_zero = (new.X != 0).sum(axis=0) == 0
        if model.map.takes_counts or rows.min() >= 0:
            # A table that was padded to the model's columns lacks them as much as one without them.
            expected = _expected(model, rows, model.sides(vectors), new.X.shape[0])
            absent = absent | (is_zero & expected)
        # A file of a few samples may list only what they hold, and so lack much and yet be whole.
        # `seen` is each feature's chance to be in such a file.
        seen = 1 - (1 - _prevalence(rows, model)) ** new.X.shape[0]
        if is_zero[~absent].any():
            seen[:] = 1
        notes.append(
            f"The file has {(~absent).sum():,} of the model's {len(absent):,} features, which "
            f"carry {_percent(weights[~absent].sum() / weights.sum())} of its weight."
        )
        if changed := _share_changed(model, vectors, absent & (seen > 0.99)):
            what = "change class" if model.classes else "cross the mean"
            notes.append(f"Without the rest, {_percent(changed)} of its own rows {what}.")
        is_short = changed > _MOST_CHANGED or weights @ ~absent < _LEAST_WEIGHT * (weights @ seen)
    if (shares := new.matched[~np.isnan(new.matched)]).size:
        notes.append(
            f"The model knows {_percent(np.median(shares))} of the typical row's {unit}, and "
            f"{_percent(shares.min())} at the least."
        )
        is_short |= bool(shares.any() and np.median(shares) < _LEAST_KNOWN[unit])
    if not is_short or (unit == "counts" and not absent.any()):
        return notes, ""
    lacking = [new.columns[j] for j in np.argsort(-weights, kind="stable") if absent[j]]
    return notes, (
        f"Too little matches the model. {' '.join(notes)} Only the model has, above all, "
        f"{quote_some(lacking)}. "
        + f"Only the file has {quote_some(new.unused)}. " * bool(new.unused)
        + (RETRAIN if unit == "counts" else _PREPARE)
    )


def _prevalence(vectors: Matrix, model: SavedModel) -> Array:
    """Return the share of training rows that have each feature. A mean has it if any row does."""
    having, count = (vectors != 0).sum(axis=0), vectors.shape[0]
    if model.estimator.keep_rows:
        return having / count
    # Half a mean without it, since a feature can be in every mean and yet in few rows.
    return 1 - (1 - having / (count + 0.5)) ** (1 / SMALLEST_CLUMP)


def _expected(model: SavedModel, filled: Matrix, classes: Array, count: int) -> Array:
    """Return the features that any class would have in some of `count` new rows."""
    by_class = [_prevalence(filled[classes == k], model) for k in np.unique(classes)]
    # Even a feature that every training row had may be zero in a few new ones.
    rarest = np.minimum(np.min(by_class, axis=0), 0.5)
    return (1 - rarest) ** count < _BY_LUCK


def _share_changed(model: SavedModel, vectors: Matrix, absent: Array) -> float:
    """Return the share of the model's own rows whose class changes without these features."""
    if not absent.any():
        return 0.0
    if model.map.map == "zscore":  # a measurement that is absent is not zero
        return 1.0
    onto = SphereMap("correlation" if model.map.centres_rows else "l2")
    is_kept = ~absent[model.map.sources(len(absent))]
    rest = sparse.csr_array(sparse.csr_array(_uncentred(vectors, model.map)).multiply(is_kept))
    if not (left := np.flatnonzero(onto.problems(rest) == "")).size:
        return 1.0
    before, after = (model.sides(rows) for rows in (vectors[left], onto.apply(rest[left])))
    return float(1 - (before == after).sum() / vectors.shape[0])


def _other_scale(X: Matrix, model: SavedModel, recipe: Recipe) -> str:
    """Return how the rows' scale differs from that in training, if it does and the map minds."""
    map, found = model.map, None
    if map.counts == "log1p" and recipe.row_totals:
        (low, usual, high), total = recipe.row_totals, np.median(X.sum(axis=1))
        if not min(low, usual / _SCALE_FACTOR) <= total <= max(high, usual * _SCALE_FACTOR):
            found = f"A typical row sums to {total:,.7g}, and in training to {usual:,.7g}"
    elif map.counts == "log1p":
        found = _scale_of_training(X[_spread(X.shape[0])], model)
    elif map.map == "zscore" and not map.counts:
        with np.errstate(all="ignore"):
            sizes = np.hypot(np.asarray(map.centre), np.asarray(map.spread))
            ratios = np.sqrt(np.mean(dense(X) ** 2, axis=0)) / sizes
        ratio = np.median(ratios[ratios > 0]) if (ratios > 0).any() else 1
        if not 1 / _SCALE_FACTOR**2 < ratio < _SCALE_FACTOR:
            found = f"The typical column is {ratio:.2g} times as large as in training"
    if found is None:
        return ""
    return (
        f"The scale differs from the model's, and its map {map.name} depends on scale. {found}. "
        "Give the rows in the units of the training data, or train with --map "
        f"{'sqrt' if map.counts else 'l2'}, which ignores scale."
    )


def _other_depth(X: Matrix, model: SavedModel) -> str:
    """Return how much coarser the rows are than in training, if the map minds rare features."""
    trained = model.estimator._least_share
    if trained is None or model.map.map not in (RANKS, *COMPOSITION_MAPS):
        return ""
    least = np.median(least_values(shares(model.map.without_ignored(X), BY_POSITION)))
    if least <= _SCALE_FACTOR * trained:
        return ""
    return (
        f"The rows are shallower, or rounded more, than the model's. A typical one has no share "
        f"under {least:.1g}, and most training rows had some under {trained:.1g}, so rare features "
        f"would seem absent. Train with --least-share {3 * least:.1g}, which ignores them in both."
    )


def _scale_of_training(X: Matrix, model: SavedModel) -> str | None:
    """Say so if the training rows were larger or smaller by a factor of over ten.

    This is for a model that holds its rows and no totals. log1p evens out large values and leaves
    small ones as they are, so the evenness of its vectors still tells their scale.
    """

    def evenness_at(factor: float) -> float:
        return float(np.median(_evenness(model.map.apply(X * factor), model.map)))

    known = _evenness(model.vectors, model.map)
    for size, near, far in (("larger", 10, 1e12), ("smaller", 0.1, 1e-12)):
        now, then, limit = map(evenness_at, (1, near, far))
        if max(now, then) < known.min() <= limit or min(now, then) > known.max() >= limit:
            return f"The training rows seem to have been over ten times {size}"
    return None


def _evenness(mapped: Matrix, map: SphereMap) -> Array:
    """Return each row's mean over its root mean square, among the entries that are not zero."""
    rows = _uncentred(mapped, map)
    return rows.sum(axis=1) / np.sqrt((rows != 0).sum(axis=1) * (rows * rows).sum(axis=1))


def _uncentred(mapped: Matrix, map: SphereMap) -> Matrix:
    """Undo a map's centring of the rows, by taking each row's lowest value for its zero."""
    if not map.centres_rows:
        return mapped
    rows = dense(mapped)
    return rows - rows.min(axis=1, keepdims=True)


def _spread(rows: int) -> Array:
    return np.linspace(0, rows - 1, min(rows, _ROWS_TRIED)).astype(int)


def _percent(share: float) -> str:
    return f"{100 * share:.3g}%" if share >= 1e-3 or share == 0 else "under 0.1%"
