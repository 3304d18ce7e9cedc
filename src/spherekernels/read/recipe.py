"""What turns a file's numbers into features, and must be redone on new rows."""

import json
from dataclasses import asdict, dataclass, field, replace
from typing import Self

import numpy as np
from scipy import sparse

from spherekernels.base.arrays import Array, Matrix, dense
from spherekernels.base.errors import InputError
from spherekernels.base.limits import check_shape
from spherekernels.maps.globe import points_on_globe
from spherekernels.read.options import spell

GLOBE_COLUMNS = ["x", "y", "z"]


def log_returns(prices: Array, clip: float | None) -> tuple[Array, Array]:
    """Return ln pₜ − ln pₜ₋₁ along each row, cut off at ±`clip`, and a mask of those cut."""
    with np.errstate(all="ignore"):
        returns = np.diff(np.log(prices), axis=1)
    limit = np.inf if clip is None else clip
    return returns.clip(-limit, limit), np.abs(returns) > limit


@dataclass(frozen=True)
class Recipe:
    """How a file was read. Saved models hold these fields as JSON, so their names must stay."""

    kind: str = "table"
    transform: str | None = None  # "sphere" or "returns"
    inputs: list[str] = field(default_factory=list)  # the columns that it takes, in order
    clip: float | None = None
    source_width: int | None = None  # of a file without names, before columns were dropped
    label: str | None = None
    id: str | None = None
    layer: str | None = None
    text_column: str | None = None  # where the documents came in a table
    row_totals: list[float] | None = None  # the 5th, 50th and 95th percentile of the rows' sums
    least_share: float | None = None  # of a row's total; smaller cells become zero
    facts: list[str] = field(default_factory=list)  # columns of numbers that were no features
    missing: list[str] = field(default_factory=list)  # as the options of these names gave them
    not_missing: list[str] = field(default_factory=list)
    gene_ids: dict[str, str] = field(default_factory=dict)  # of the columns named by a symbol
    encoder: str | None = None  # what turned the documents into vectors, and its checksum
    encoder_checksum: str | None = None

    def with_totals(self, X: Matrix) -> Self:
        """Return the recipe with the scale of these finished rows, to hold new rows to."""
        with np.errstate(all="ignore"):
            totals = np.percentile(X.sum(axis=1), [5, 50, 95])
        return replace(self, row_totals=[float(f"{total:.4g}") for total in totals])

    def to_json(self) -> str:
        return json.dumps(asdict(self), ensure_ascii=False)

    @classmethod
    def from_json(cls, text: str) -> Self:
        try:
            recipe = cls(**json.loads(text or "{}"))
            if recipe.transform not in (None, "sphere", "returns"):
                raise ValueError
            if recipe.row_totals and np.array(recipe.row_totals, dtype=float).shape != (3,):
                raise ValueError
            return recipe
        except (TypeError, ValueError):
            raise InputError("The model's recipe is damaged, or from a newer version.") from None

    def problems(self, X: Matrix, columns: list[str]) -> dict[int, str]:
        """Return, by row, the first missing cell or the first that the transform cannot take."""
        gaps = _first_bad(X, columns, "has no finite number in column {name!r}")
        if self.least_share is not None:
            why = f"is negative in column {{name!r}}, which does not suit {spell('least_share')}"
            return _first_bad(sparse.csr_array(X < 0) * np.nan, columns, why) | gaps
        if self.transform is None:
            return gaps
        check_shape(*X.shape)
        X = dense(X)
        if self.transform == "returns":
            bad, why = X <= 0, "has a price of 0 or less in column {name!r}, so no log return"
        else:
            bad = np.abs(X) > [90, 360]
            why = "is off the globe in column {name!r}: use degrees, and check for a swap"
        return _first_bad(np.where(bad, np.nan, 0), columns, why) | gaps

    def apply(self, X: Matrix, columns: list[str]) -> tuple[Matrix, list[str], list[str]]:
        """Return the features, their names and notes. A return is named after its later day."""
        if self.transform is None:
            return X, columns, []
        if self.transform == "sphere":
            return points_on_globe(*dense(X).T), GLOBE_COLUMNS, ["Degrees became points on S²."]
        returns, cut = log_returns(dense(X), self.clip)
        first = columns[0]
        notes = [f"Prices became log returns, from each column to the next; {first!r} is first."]
        if self.clip is not None:
            notes.append(
                f"Clipped {cut.sum():,} returns, in {cut.any(axis=1).sum():,} samples, "
                f"to ±{self.clip:g}, as {spell('clip')} asks."
            )
        return returns, columns[1:], notes

    def without_traces(self, X: Matrix) -> Matrix:
        """Return X with zeros for the cells under `least_share` of their row's total."""
        if self.least_share is None:
            return X
        X = sparse.csr_array(X, copy=True)
        # A share that was rounded to the limit stays, whatever the last bit of the total.
        limits = (1 - 1e-9) * self.least_share * X.sum(axis=1)
        X.data[X.data < np.repeat(limits, np.diff(X.indptr))] = 0
        return X


def _first_bad(X: Matrix, columns: list[str], why: str) -> dict[int, str]:
    if sparse.issparse(X):
        at = np.flatnonzero(np.isnan(X.data))
        rows, first = np.unique(np.searchsorted(X.indptr, at, side="right") - 1, return_index=True)
        where = X.indices[at[first]]
    else:
        rows = np.flatnonzero((gaps := np.isnan(X)).any(axis=1))
        where = gaps[rows].argmax(axis=1)
    return {int(i): why.format(name=columns[j]) for i, j in zip(rows, where, strict=True)}
