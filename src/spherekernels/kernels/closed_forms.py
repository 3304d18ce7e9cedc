"""The kernels that are one formula."""

import numpy as np
from numpy.typing import ArrayLike
from sklearn.gaussian_process.kernels import Hyperparameter

from spherekernels.base.arrays import Array
from spherekernels.base.errors import InputError, check_positive
from spherekernels.kernels.base import KernelWithWidth, SphereKernel, check_dimension, checked
from spherekernels.kernels.bounds import Bounds, width_hyperparameter
from spherekernels.kernels.harmonics import log_vmf_mass
from spherekernels.kernels.pairwise import Elementwise, half_squared_chords


class Cosine(SphereKernel):
    """K = cos θ: the linear kernel on unit rows. Positive definite.

    References
    ----------
    Schoenberg (1942). Positive definite functions on spheres. Duke Mathematical Journal 9, 96-108.

    Examples
    --------
    >>> Cosine()([[3, 4]], [[1, 0], [0, 5]]).round(2).tolist()
    [[0.6, 0.8]]
    """

    positive_definite = True

    @checked
    def profile(self, angle: Array, n: int) -> Array:
        return np.cos(angle)

    @checked
    def log_profile(self, angle: Array, n: int) -> Array:
        if (angle >= np.pi / 2).any():
            raise InputError(
                "The cosine kernel has no logarithm from θ = π/2 on. "
                "Use VonMisesFisher, GeodesicGaussian or Heat."
            )
        return np.log(np.cos(angle))

    def concentration(self, n: int) -> float:
        check_dimension(n)
        return 1.0

    def of_distance(self, n: int) -> Elementwise:
        return lambda H: np.maximum(np.subtract(1.0, H, out=H), -1.0, out=H)


class VonMisesFisher(KernelWithWidth):
    """K = exp(κ(cos θ − 1)): the Gaussian RBF on the chord. Positive definite.

    Parameters
    ----------
    kappa : float
        The concentration κ. The RBF's length scale is 1/√κ.
    kappa_bounds : (float, float) or "fixed"
        The range in which a Gaussian process learns κ.

    References
    ----------
    Fisher (1953). Dispersion on a sphere. Proceedings of the Royal Society A 217, 295-305.

    Examples
    --------
    >>> VonMisesFisher(kappa=2.0)([[1, 0]], [[1, 0], [0, 1]]).round(4).tolist()
    [[1.0, 0.1353]]
    """

    positive_definite = True

    def __init__(self, kappa: float = 1.0, kappa_bounds: Bounds = "fixed") -> None:
        self.kappa = kappa
        self.kappa_bounds = kappa_bounds

    @property
    def hyperparameter_kappa(self) -> Hyperparameter:
        return width_hyperparameter("kappa", self.kappa, self.kappa_bounds)

    @classmethod
    def _width_for(cls, c: float, n: int) -> float:
        return c

    def concentration(self, n: int) -> float:
        check_dimension(n)
        return check_positive("kappa", self.kappa)

    @checked
    def log_profile(self, angle: Array, n: int) -> Array:
        return -self.concentration(n) * half_squared_chords(angle)

    def of_distance(self, n: int) -> Elementwise:
        kappa = self.concentration(n)
        return lambda H: np.exp(np.multiply(H, -kappa, out=H), out=H)

    def _with_gradient(self, n: int) -> list[Elementwise]:
        kappa = self.concentration(n)

        def gradient(H: Array) -> Array:
            H *= -kappa
            return np.multiply(H, np.exp(H), out=H)

        return [self.of_distance(n), gradient]

    def log_density(self, angle: ArrayLike, n: int) -> Array:
        """The logarithm of the vMF density, per unit area, at this angle from its mean."""
        return self.log_profile(angle, n) - log_vmf_mass(self.concentration(n), n)


class GeodesicGaussian(KernelWithWidth):
    """K = exp(−κθ²): the Gaussian on the arc. Not positive definite, for any κ.

    Parameters
    ----------
    kappa : float
        How fast K falls with the angle. The concentration is 2κ.

    References
    ----------
    Feragen, Lauze and Hauberg (2015). Geodesic exponential kernels: when curvature and linearity
    conflict. CVPR.

    Examples
    --------
    >>> GeodesicGaussian(kappa=2.0).profile([0.0, 1.0], n=3).round(4).tolist()
    [1.0, 0.1353]
    """

    def __init__(self, kappa: float = 1.0) -> None:
        self.kappa = kappa

    @classmethod
    def _width_for(cls, c: float, n: int) -> float:
        return c / 2

    def concentration(self, n: int) -> float:
        check_dimension(n)
        return 2 * check_positive("kappa", self.kappa)

    @checked
    def log_profile(self, angle: Array, n: int) -> Array:
        return -self.concentration(n) / 2 * angle**2
