"""Runs chains on every core: marginals until they converge, the best world, or a few worlds for learning."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from relmark.engine.arrays import Bools, Floats, Ints, sums
from relmark.engine.grounding.circuit import FREE, Circuit
from relmark.engine.grounding.network import Unsatisfied
from relmark.engine.inference.sampling import kernels
from relmark.engine.inference.sampling.chains import Purpose, Sampler
from relmark.engine.inference.sampling.convergence import Convergence, converged, diagnose

CHAINS = 4
_BATCHES = 5  # per chain, after one more as burn-in
_PART_SIZE, _MOST_PARTS = 20_000, 32  # components are dealt into parts, which run side by side
_WEAK = 3.0  # slicing a clause weaker than this only slows mixing
# A unit of work is about 10 ns. Small models get many sweeps, since those cost next to nothing.
_LEAST_WORK, _MOST_WORK = 2e7, 1.5e9


def marginals(
    circuit: Circuit,
    theta: Floats,
    required: Ints,
    method: str,
    seed: int,
    sweeps: int | None,
    tolerance: float,
    threads: int | None,
) -> tuple[Floats, Convergence]:
    """Components that miss the tolerance are sampled afresh, for longer, until the work runs out."""
    results, samplers = np.zeros((3, circuit.n_atoms)), set()
    part, nodes, work_left = circuit, np.arange(circuit.n_nodes), _MOST_WORK
    work = _work(circuit, required, method)
    sweeps_now = sweeps or int(np.clip(_LEAST_WORK / work, np.clip(_MOST_WORK / work, 200, 1000), 200_000))

    def sample(sampler: Sampler, seeds: Sequence[int], pool: ThreadPoolExecutor) -> Floats:
        def run(number: int) -> list[Floats]:
            chain = sampler.start(seeds, number)
            return [sampler.run(chain, step) for _ in range(1 + _BATCHES)][1:]

        samplers.add(sampler.purpose)
        return diagnose(np.array(list(pool.map(run, range(CHAINS)))))

    while True:
        step = -(-sweeps_now // (CHAINS * _BATCHES))
        found = _by_part(part, theta[nodes], required[nodes], method, (seed, step), threads, sample)
        results[:, nodes[: part.n_atoms]], work_left = found, work_left - work * sweeps_now
        report = Convergence.of(results, "+".join(sorted(samplers)), step * CHAINS * _BATCHES, tolerance)
        if sweeps or report.met:
            return results[0], report
        part, nodes = circuit.around(np.flatnonzero(~converged(results, tolerance)))
        work = _work(part, required[nodes], method)
        wanted = sweeps_now * np.clip(1.3 * (report.standard_error / tolerance) ** 2, 2, 8)
        if work_left / work < 2 * sweeps_now:
            return results[0], report
        sweeps_now = int(min(wanted, work_left / work))


def best_world(
    circuit: Circuit, theta: Floats, required: Ints, seed: int, sweeps: int | None, threads: int | None
) -> Floats:
    """MaxWalkSAT, cooling as it goes. Each component keeps the best state that any chain reached."""

    def search(sampler: Sampler, seeds: Sequence[int], pool: ThreadPoolExecutor) -> Floats:
        part, strengths = sampler.circuit, abs(sampler.theta[sampler.soft])
        component = np.append(part.components[0][part.variable_of], part.components[1])
        hottest, coolest = np.quantile(strengths, [0.9, 0.1]) if len(strengths) else (1.0, 1.0)
        total = (sweeps or int(np.clip(_LEAST_WORK / part.n_nodes, 1000, 20_000))) // CHAINS + 1

        def climb(number: int) -> tuple[Floats, Ints]:
            chain = sampler.start(seeds, number)
            best, world = np.full(len(part.sizes), -np.inf), chain.value.copy()
            for heat in np.geomspace(hottest, coolest / 20, min(total, 250)):
                kernels.maxwalksat(sampler.model, chain, total // 250 or 1, heat, sampler.soft)
                scores = sums(component, sampler.theta * chain.value, len(best))
                np.copyto(world, chain.value, where=(scores > best)[component])
                best = np.maximum(best, scores)
            return best, world

        scores, found = map(np.array, zip(*pool.map(climb, range(CHAINS)), strict=True))
        return found[scores.argmax(0)[component[: part.n_atoms]], np.arange(part.n_atoms)][None]

    return _by_part(circuit, theta, required, "map", (seed,), threads, search)[0]  # type: ignore[no-any-return]


def worlds(
    circuit: Circuit, theta: Floats, required: Ints, seed: Sequence[int], sweeps: int = 15
) -> list[Bools]:
    """The last world of each of a few short chains."""
    sampler = Sampler(
        circuit, theta, required, "mcsat" if (required[circuit.n_atoms :] != FREE).any() else "gibbs", _WEAK
    )

    def draw(number: int) -> Bools:
        chain = sampler.start(seed, number)
        sampler.run(chain, sweeps)
        return chain.value[: circuit.n_atoms] == 1  # type: ignore[no-any-return]

    with ThreadPoolExecutor(CHAINS) as pool:
        return list(pool.map(draw, range(CHAINS)))


def _work(circuit: Circuit, required: Ints, method: str) -> float:
    """Roughly what one sweep costs. Gibbs sampling does plain pairs almost for free."""
    walks = method == "mcsat" or (method == "auto" and (required[circuit.n_atoms :] != FREE).any())
    per_input = np.where((circuit.fan_in == 2) & (not walks), 0.3, 20 if walks else 8)
    return float(2 * circuit.n_atoms + per_input @ circuit.fan_in)


def _by_part(
    circuit: Circuit,
    theta: Floats,
    required: Ints,
    method: str,
    seed: Sequence[int],
    threads: int | None,
    solve: Callable[[Sampler, Sequence[int], ThreadPoolExecutor], Floats],
) -> Floats:
    """Rows of figures x atoms. The parts, and so the results, do not depend on the machine."""
    of_variable, of_gate = circuit.components
    sizes = sums(of_variable, circuit.sizes, len(of_variable))
    part_of = ((np.cumsum(sizes) - sizes) // max(_PART_SIZE, circuit.n_atoms / _MOST_PARTS)).astype(
        np.int64
    ) * 2
    if method == "auto":  # odd parts have hard rules, which Gibbs sampling cannot cross
        part_of[of_gate[required[circuit.n_atoms :] != FREE]] |= 1
    threads = threads or os.cpu_count()

    def run(number: int) -> tuple[Ints, Floats]:
        part, nodes = circuit.part(*(np.flatnonzero(part_of[of] == number) for of in (of_variable, of_gate)))
        purpose: Purpose = (
            "map" if method == "map" else "mcsat" if method == "mcsat" or number % 2 else "gibbs"
        )
        try:
            sampler = Sampler(part, theta[nodes], required[nodes], purpose, _WEAK if method == "auto" else 0)
            return nodes[: part.n_atoms], solve(sampler, (*seed, number), workers)
        except Unsatisfied as error:
            raise Unsatisfied(int(nodes[error.node]), error.proven) from None

    with ThreadPoolExecutor(threads) as workers, ThreadPoolExecutor(threads) as parts:
        atoms, figures = zip(*parts.map(run, np.unique(part_of[of_variable]).tolist()), strict=True)
    return np.hstack(figures)[:, np.argsort(np.concatenate(atoms))]
