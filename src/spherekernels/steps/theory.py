"""Measure every claim of the theory. It needs none of a study's data."""

from pathlib import Path

from spherekernels.base.threads import serial_blas
from spherekernels.embedding.estimators import METHODS, SNE, TSNE
from spherekernels.kernels.closed_forms import GeodesicGaussian, VonMisesFisher
from spherekernels.kernels.heat import Heat
from spherekernels.kernels.parametrix import Parametrix
from spherekernels.study.tables import Table, stack
from spherekernels.theory import diffusion, embeddings, likeness, mercer, short_time

CLAIMS = Table("claims", "claim statement verdict evidence")
EVIDENCE = Table("theory", "claim quantity kernel n t concentration order x value")
TABLES = (CLAIMS, EVIDENCE)


def run(claims: Path, evidence: Path, seed: int) -> None:
    with serial_blas():
        findings = [
            likeness.vmf_is_rbf(VonMisesFisher, seed),
            mercer.geodesic_indefinite(GeodesicGaussian, seed),
            mercer.heat_is_mercer(Heat, seed),
            diffusion.heat_equation(Heat),
            diffusion.uniform_limit(Heat),
            short_time.euclidean_limit(Heat),
            diffusion.brownian_motion(Heat, seed),
            short_time.parametrix_error(Parametrix, Heat),
            likeness.heat_near_vmf(Heat, VonMisesFisher),
            embeddings.crowding(SNE, TSNE, seed),
            embeddings.local_optima(METHODS, seed),
            embeddings.own_variance(METHODS, seed),
        ]
    CLAIMS.write(claims, [found.row() for found in findings])
    EVIDENCE.write(evidence, stack(found.table for found in [likeness.profiles(), *findings]))
