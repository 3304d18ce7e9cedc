"""The exact heat kernel."""

from numpy.typing import ArrayLike
from sklearn.gaussian_process.kernels import Hyperparameter

from spherekernels.base.arrays import Array
from spherekernels.kernels import heat_tables
from spherekernels.kernels.base import KernelWithWidth, check_dimension, checked, diffusion_time
from spherekernels.kernels.bounds import Bounds, width_hyperparameter
from spherekernels.kernels.pairwise import Elementwise


class Heat(KernelWithWidth):
    """K = G(θ; t) / G(0; t), where G solves ∂G/∂t = ΔG on Sⁿ⁻¹. Positive definite.

    Parameters
    ----------
    t : float or None
        The diffusion time, from 1e-12 to 1e6. None means ln(n)/n. One t is a very different
        width in another dimension: `Heat.from_concentration` is the safer way to choose it.
    t_bounds : (float, float) or "fixed"
        The range in which a Gaussian process learns t. It starts from t, which must be a number.

    References
    ----------
    Zhao and Song (2018). Exact heat kernel on a hypersphere and its applications in kernel SVM.

    Examples
    --------
    >>> Heat(t=0.5).profile([0.0, 1.0], n=2).round(4).tolist()
    [1.0, 0.6065]
    """

    positive_definite = True

    def __init__(self, t: float | None = None, t_bounds: Bounds = "fixed") -> None:
        self.t = t
        self.t_bounds = t_bounds

    @property
    def hyperparameter_t(self) -> Hyperparameter:
        return width_hyperparameter("t", self.t, self.t_bounds)

    @classmethod
    def _width_for(cls, c: float, n: int) -> float:
        return heat_tables.time_for(c, n)

    def concentration(self, n: int) -> float:
        return heat_tables.concentration(check_dimension(n), diffusion_time(self.t, n))

    @checked
    def log_profile(self, angle: Array, n: int) -> Array:
        return heat_tables.log_profile(angle, n, diffusion_time(self.t, n))

    def of_distance(self, n: int) -> Elementwise:
        return heat_tables.gram_table(n, diffusion_time(self.t, n))

    def _with_gradient(self, n: int) -> list[Elementwise]:
        return heat_tables.gradient_tables(n, diffusion_time(self.t, n))

    def log_density(self, angle: ArrayLike, n: int) -> Array:
        """log G: the density, per unit area, of Brownian motion with generator Δ after time t.

        It is log K + log G(0), so its absolute error is up to 1e-15 of the larger of the two. That
        shows where they cancel: near log G = 0 it is 1e-9 at n = 200,000 and 1e-8 at 2,000,000.
        """
        return self.log_profile(angle, n) + heat_tables.log_peak(n, diffusion_time(self.t, n))
