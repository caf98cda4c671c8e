"""How far sampled marginals can be trusted, judged from the means of batches of sweeps in several chains."""

from dataclasses import dataclass

import numpy as np

from relmark.engine.arrays import Bools, Floats

MAX_R_HAT = 1.05
_LEAST_VARIANCE = 0.01  # keeps an atom that is nearly always false from failing on a handful of samples


def diagnose(means: Floats) -> Floats:
    """From chains x batches x atoms: the mean, its standard error and R-hat, each a row."""
    pooled, by_chain = means.reshape(-1, means.shape[2]), means.mean(1)
    within = np.maximum((by_chain * (1 - by_chain)).mean(0), _LEAST_VARIANCE)
    error, r_hat = np.sqrt(pooled.var(0, ddof=1) / len(pooled)), np.sqrt(1 + by_chain.var(0, ddof=1) / within)
    return np.array([pooled.mean(0).clip(0, 1), error, r_hat])


def converged(figures: Floats, tolerance: float) -> Bools:
    _, error, r_hat = figures
    met: Bools = (error <= tolerance) & (r_hat <= MAX_R_HAT)
    return met


@dataclass(frozen=True)
class Convergence:
    """The figures are those of the worst atom."""

    sampler: str
    atoms: int
    sweeps: int  # over all chains, after burn-in, for the slowest components
    standard_error: float
    r_hat: float  # near 1 when the chains, which start far apart, agree
    unsettled: int  # atoms that miss the tolerance

    @classmethod
    def of(cls, figures: Floats, sampler: str, sweeps: int, tolerance: float) -> Convergence:
        _, error, r_hat = figures.max(1).tolist()
        return cls(
            sampler, figures.shape[1], sweeps, error, r_hat, int((~converged(figures, tolerance)).sum())
        )

    @property
    def met(self) -> bool:
        return not self.unsettled

    def __str__(self) -> str:
        verdict = "converged" if self.met else f"NOT converged for {self.unsettled:,} atoms"
        return (
            f"{self.atoms:,} atoms sampled by {self.sampler} in {self.sweeps:,} sweeps: "
            f"standard error at most {self.standard_error:.4f}, R-hat {self.r_hat:.3f} ({verdict})"
        )
