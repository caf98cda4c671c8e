"""Exact inference for components whose gates all count one and the same group of atoms.

Such gates see only how many members are true. The weight of each count is built up a binary tree by
convolution. These sequences are log-concave, so each sum is confined to a window of about sqrt(n) terms
around its largest: the whole costs n^1.5 in log space, where an FFT would lose the tails that matter.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from relmark.engine.arrays import (
    Bools,
    Floats,
    Ints,
    groups,
    log_sum_exp,
    offsets_of,
    owners,
    ranges,
    shares,
    sums,
)
from relmark.engine.grounding.circuit import Circuit
from relmark.engine.inference.exact.closed_form import softmax

_MEMBERS_AT_ONCE = 1 << 14  # bounds the memory of a batch
_TERMS_AT_ONCE = 1 << 15  # fits the processor's cache
_NEGLIGIBLE = 1e-30  # a count this unlikely is not traced back to the members


def is_one_group(circuit: Circuit) -> Bools:
    """For each component: do its gates all count the same atoms, one of each variable, with one sign each?"""
    of_variable, of_gate = circuit.components
    size = len(of_variable)
    n_variables, n_gates = np.bincount(of_variable, minlength=size), np.bincount(of_gate, minlength=size)
    nodes, component = circuit.inputs >> 1, of_gate[circuit.gate_of_input]
    fits = n_gates > 0
    fits[of_gate[circuit.fan_in != n_variables[of_gate]]] = False
    fits[component[(nodes >= circuit.n_atoms) | (np.bincount(nodes)[nodes] != n_gates[component])]] = False
    fits[component[(circuit.inputs ^ circuit.inputs[circuit.offsets[circuit.gate_of_input]]) & 1 == 1]] = (
        False
    )
    return fits


def count_batches(circuit: Circuit, wanted: Bools) -> Iterator[CountBatch]:
    """The wanted components, in batches of about equal size."""
    _, of_gate = circuit.components
    gates = np.flatnonzero(wanted[of_gate])
    gates = gates[np.argsort(of_gate[gates], kind="stable")]
    levels = np.ceil(np.log2(circuit.fan_in[gates])).astype(np.int64)
    for same_size in groups(levels):
        width, alike = 1 << int(levels[same_size[0]]), gates[same_size]
        place = np.unique(of_gate[alike], return_inverse=True)[1]
        for chunk in groups(place * width // _MEMBERS_AT_ONCE):
            components, gate_starts = np.unique(of_gate[alike[chunk]], return_index=True)
            leads = alike[chunk][gate_starts]
            members = circuit.inputs[ranges(circuit.offsets[leads], circuit.fan_in[leads])] >> 1
            part, nodes = circuit.part(circuit.variable_of[members], alike[chunk])
            yield CountBatch(components, part, nodes, gate_starts, width)


@dataclass(frozen=True, eq=False)
class CountBatch:
    components: Ints
    part: Circuit  # variables and gates both in the order of their groups
    nodes: Ints
    gate_starts: Ints
    width: int  # leaves of the tree

    def solve(self, theta: Floats, required: Ints) -> tuple[Floats, Floats]:
        """The log-partition of each group, and the expected feature of each of `nodes`."""
        part, sizes = self.part, self.part.fan_in[self.gate_starts]
        theta, required, n_groups = theta[self.nodes], required[self.nodes], len(sizes)
        members = part.inputs[ranges(part.offsets[self.gate_starts], sizes)] >> 1
        group = owners(sizes)

        scores, none = part.state_scores(theta, required)
        on, others = scores[members], scores.copy()
        others[members] = -np.inf
        off, given_off = softmax(others, none, part.starts)
        surely_on = off == -np.inf
        base = sums(group, np.where(surely_on, on, off), n_groups)
        # Members are spread evenly over the leaves, so that both halves of a convolution are short.
        leaf = (np.arange(len(group)) - offsets_of(sizes)[group]) * self.width // sizes[group]
        fields = np.full((n_groups, self.width), -np.inf)
        fields[group, leaf] = np.where(surely_on, -np.inf, on - np.where(surely_on, 0.0, off))
        by_count, tree = _count_weights(fields, int(sizes.max()))

        gates, owner = (
            np.arange(len(part.thresholds))[:, None],
            owners(np.diff([*self.gate_starts, len(part.fan_in)])),
        )
        counts = np.bincount(group[surely_on], minlength=n_groups)[owner, None] + np.arange(by_count.shape[1])
        negated = part.inputs[part.offsets[gates]] & 1
        features = part.feature(gates, np.where(negated, part.fan_in[gates] - counts, counts))
        broken = required[part.n_atoms + gates] == (features == 0)
        potentials = np.where(broken, -np.inf, theta[part.n_atoms + gates] * features)
        by_count = by_count + np.add.reduceat(potentials, self.gate_starts)
        log_total = log_sum_exp(by_count, 1)
        chances = shares(by_count, log_total)

        is_on = _leaf_marginals(chances, tree).reshape(fields.shape)[group, leaf] + surely_on
        expected = given_off * (1 - is_on)[part.variable_of]
        expected[members] = is_on
        return base + log_total[:, 0], np.append(expected, (chances[owner] * features).sum(1))


class _Level:
    """Pairs of neighbouring segments, from the log-weight of each count of true leaves in each segment."""

    def __init__(self, weights: Floats) -> None:
        self.length = length = weights.shape[1]
        self._reach = int(2.5 * length**0.5) + 5  # seven standard deviations of a split, at their widest
        self._window = min(length, 2 * self._reach + 1)
        self._padded = np.column_stack([weights, np.full(len(weights), -np.inf)]).ravel()
        self._likeliest = np.zeros((len(weights) // 2, 2 * length - 1), np.int64)
        if self._window < length:  # in concave sequences, the best split takes the steepest steps first
            with np.errstate(invalid="ignore"):
                steps = np.diff(weights).reshape(
                    -1, 2 * length - 2
                )  # NaN past the possible, which sorts last
            self._likeliest[:, 1:] = np.cumsum(np.argsort(-steps, axis=1, kind="stable") < length - 1, axis=1)

    def _splits(self, wanted: Bools) -> Iterator[tuple[tuple[Ints, Ints], Floats, Ints, Ints]]:
        """For each wanted pair and total, the log-weight of each likely split, and its cells in `_padded`."""
        all_pairs, all_totals = np.nonzero(wanted)
        step = max(1, _TERMS_AT_ONCE // self._window)
        for start in range(0, len(all_pairs), step):
            pairs, totals = all_pairs[start : start + step], all_totals[start : start + step]
            lowest = np.clip(self._likeliest[pairs, totals] - self._reach, 0, self.length - self._window)
            left = lowest + np.arange(self._window)[:, None]
            right = np.minimum((totals - left).view(np.uint64), self.length).view(np.int64)  # or the padding
            left += pairs * 2 * (self.length + 1)
            right += (pairs * 2 + 1) * (self.length + 1)
            yield (pairs, totals), self._padded[left] + self._padded[right], left, right

    def up(self, length: int) -> Floats:
        """The log-weight of each count below `length` in each pair."""
        weights = np.empty((len(self._likeliest), min(length, 2 * self.length - 1)))
        for places, terms, _, _ in self._splits(np.ones(weights.shape, bool)):
            weights[places] = log_sum_exp(terms, 0)[0]
        return weights

    def down(self, chances: Floats) -> Floats:
        """From the probability of each count in each pair, that of each count in each segment."""
        halves = np.zeros(len(self._padded))
        for places, terms, left, right in self._splits(chances > _NEGLIGIBLE):
            joint = (chances[places] * shares(terms, log_sum_exp(terms, 0))).ravel()
            halves += sums(left.ravel(), joint, len(halves)) + sums(right.ravel(), joint, len(halves))
        return halves.reshape(-1, self.length + 1)[:, :-1]


def _count_weights(fields: Floats, most: int) -> tuple[Floats, list[_Level]]:
    """The log-weight of each count of true leaves, up to `most`, and the levels that built it."""
    weights, levels, width = np.stack([np.zeros(fields.size), fields.ravel()], axis=1), [], fields.shape[1]
    while width > 1:
        width //= 2
        levels.append(_Level(weights))
        weights = levels[-1].up(-(-most // width) + 1)
    return weights, levels


def _leaf_marginals(chances: Floats, levels: list[_Level]) -> Floats:
    for level in reversed(levels):
        chances = level.down(chances)
    return chances[:, 1]
