"""The tails of SNE and t-SNE, and the compiling of a loop for one of them.

A loop takes all its formulas from the `Tail` that it is compiled for, so a new tail is one more
entry here. The formulas are in float32, and are inlined so that the loops around them vectorise.
"""

import zlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numba.extending import register_jitable

from spherekernels.base.arrays import Array
from spherekernels.base.jit import compiled

ZERO, ONE = np.float32(0), np.float32(1)
FAST = {"nnan", "ninf", "nsz", "contract", "reassoc"}  # a true division beats a refined estimate

NEGLIGIBLE = 1e-20  # smaller affinities would make subnormal float32 products, which are slow
# numba's cache of a loop in another file would not notice a change to what it calls in this one.
_CHECKSUM = zlib.crc32(Path(__file__).read_bytes())
_LOG2_E = np.float32(1.4426950408889634)
_BITS_OF_ROOT_HALF = np.float32(0.5**0.5).view(np.int32)
_LARGEST_EXPONENT = np.float32(80)  # beyond 2⁻⁸⁰, products would turn subnormal, which is slow
# 2⁻ʳ on [0, 1], interpolated at Chebyshev points: the relative error is below 2e-7.
_C0, _C1, _C2, _C3, _C4, _C5 = (
    np.polynomial.Chebyshev.interpolate(lambda r: 2.0**-r, 5, domain=[0, 1])
    .convert(kind=np.polynomial.Polynomial)
    .coef.astype(np.float32)
)


fast = partial(compiled, fastmath=FAST)
# These stay plain functions: numba never finds a loop in its cache that closes over a compiled one.
inlined = register_jitable(fastmath=FAST, forceinline=True, error_model="numpy")


@dataclass(frozen=True)
class Tail:
    """How the similarity f of two points falls with their squared distance s.

    Attributes
    ----------
    name : tells its compiled loops from those of other tails.
    offset, f : the similarity is f(offset + s). The offset costs nothing as the start of a sum.
    times_g : (w, f) → w·g, where g = −d log f / ds.
    pull : (p, dx, dy, dz) → p·g.
    minus_log_f : s → −log f, on arrays.
    single_minus_log_f : the same in float32, to about 1e-6.
    exponential : whether f = exp(−s). That underflows unless s is counted from the closest pair,
        and its sums are exact on a grid.
    has_tree : whether StudentRepulsion approximates its repulsion.
    """

    name: str
    offset: np.float32
    f: Callable[..., Any]
    times_g: Callable[..., Any]
    pull: Callable[..., Any]
    minus_log_f: Callable[..., Any]
    single_minus_log_f: Callable[..., Any]
    exponential: bool = False
    has_tree: bool = False


@partial(compiled, fastmath=True)
def exp_of_minus(s: Any) -> Any:
    """exp(−s) for s ≥ 0, and at least 2⁻⁸⁰. A call to the C library would not vectorise."""
    exponent = min(s * _LOG2_E, _LARGEST_EXPONENT)
    whole = np.int32(exponent)
    r = exponent - np.float32(whole)
    fraction = np.float32(_C0 + r * (_C1 + r * (_C2 + r * (_C3 + r * (_C4 + r * _C5)))))
    return np.int32(fraction.view(np.int32) - np.int32(whole << 23)).view(np.float32)


@partial(compiled, fastmath=True)
def _log(x: Any) -> Any:
    """log x for x ≥ 1, from x = 2ᵉ·m and log m = 2·artanh((m − 1) / (m + 1))."""
    bits = np.float32(x).view(np.int32)
    exponent = np.int32(bits - _BITS_OF_ROOT_HALF) >> np.int32(23)
    m = np.int32(bits - np.int32(exponent << 23)).view(np.float32)
    t = (m - ONE) / (m + ONE)
    series = t * (np.float32(2) + t * t * (np.float32(2 / 3) + t * t * np.float32(2 / 5)))
    return np.float32(np.int32(exponent)) * (ONE / _LOG2_E) + series


@inlined
def _gaussian(s: Any) -> Any:
    return exp_of_minus(max(s, ZERO))


@inlined
def _gaussian_times_g(w: Any, f: Any) -> Any:
    return w


@inlined
def _gaussian_pull(p: Any, dx: Any, dy: Any, dz: Any) -> Any:
    return p


@register_jitable
def _gaussian_minus_log(s: Any) -> Any:
    return s


@inlined
def _student(one_plus_s: Any) -> Any:
    return ONE / one_plus_s


@inlined
def _student_times_g(w: Any, f: Any) -> Any:
    return w * f


@inlined
def _student_pull(p: Any, dx: Any, dy: Any, dz: Any) -> Any:
    return p / (ONE + dx * dx + dy * dy + dz * dz)


@inlined
def _student_minus_log(s: Any) -> Any:
    return _log(ONE + s)


# SNE's: f = exp(−s) and g = 1.
GAUSSIAN = Tail(
    "gaussian",
    ZERO,
    _gaussian,
    _gaussian_times_g,
    _gaussian_pull,
    _gaussian_minus_log,
    _gaussian_minus_log,
    exponential=True,
)
# t-SNE's: f = g = 1 / (1 + s).
STUDENT = Tail(
    "student",
    ONE,
    _student,
    _student_times_g,
    _student_pull,
    lambda s: np.log(1 + s),
    _student_minus_log,
    has_tree=True,
)


def compile_for(loop: Callable[..., None], tail: Tail, axes: int) -> Callable[..., None]:
    """Compile a loop that closes over this tail's formulas and its number of axes."""
    # numba names cache files and symbols after this, and the variants must not share them.
    loop.__qualname__ = f"{loop.__name__}_{tail.name}_{axes}_{_CHECKSUM:08x}"
    return fast(loop)


def single_affinities(affinities: Array) -> Array:
    """Return the affinities in float32, with negligible ones set to 0."""
    values = np.array(affinities, dtype=np.float32, order="C")
    values[values < NEGLIGIBLE] = 0
    return values
