"""How far sampled marginals can be trusted, judged from the means of batches of sweeps in several chains."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from relmark.engine.arrays import Floats

MAX_R_HAT = 1.05


@dataclass(frozen=True)
class Convergence:
    """The figures are those of the worst atom."""

    sampler: str
    atoms: int
    sweeps: int  # over all chains, after burn-in
    standard_error: float
    r_hat: float  # near 1 when the chains, which start far apart, agree
    met: bool

    @classmethod
    def of(cls, means: Floats, sampler: str, sweeps: int, tolerance: float) -> Convergence:
        """From batches x chains x atoms."""
        pooled, by_chain = means.reshape(-1, means.shape[2]), means.mean(0)
        error = float(np.sqrt(pooled.var(0, ddof=1).max() / len(pooled)))
        # The floor keeps an atom that is nearly always false from failing on a handful of samples.
        within = np.maximum((by_chain * (1 - by_chain)).mean(0), tolerance)
        r_hat = float(np.sqrt(1 + (by_chain.var(0, ddof=1) / within).max()))
        return cls(sampler, means.shape[2], sweeps, error, r_hat, error <= tolerance and r_hat <= MAX_R_HAT)

    @classmethod
    def worst(cls, parts: Sequence[Convergence]) -> Convergence:
        return cls(
            "+".join(sorted({part.sampler for part in parts})),
            sum(part.atoms for part in parts),
            max(part.sweeps for part in parts),
            max(part.standard_error for part in parts),
            max(part.r_hat for part in parts),
            all(part.met for part in parts),
        )

    def __str__(self) -> str:
        verdict = "converged" if self.met else "NOT converged"
        return (
            f"{self.atoms:,} atoms sampled by {self.sampler} in {self.sweeps:,} sweeps: "
            f"standard error at most {self.standard_error:.4f}, R-hat {self.r_hat:.3f} ({verdict})"
        )
