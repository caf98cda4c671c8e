"""Soft matching: how much a sentence resembles each rule, by sentence-to-rule and rule-to-rule attention."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from scipy import linalg
from torch import Tensor
from torch.nn import functional

from relmark.neural.arrays import Floats, Ints
from relmark.neural.pretrained.encoder import Encodings
from relmark.neural.student.network import POOLS
from relmark.neural.student.ridge import Scaler

_PART_OF_ROLE = (0, 1, 2, 2, 2, 2, 2, 2)  # head, tail, context
_PRIOR_OF_ROLE = (1.0, 1.0, 1.0, 1.0, 0.1, 0.1, 0.01, 0.1)  # attention starts on the words between
_ATTENTION_TEMPERATURE = 0.5
_VOTE_TEMPERATURE = 0.1
_OWN_SHARE = 0.8  # the paper's h; the rest of a score comes from the rule's neighbours
_THRESHOLD = 0.5  # the paper's delta: the null label votes as a rule with this score would
_SHORTLIST = 24
_MARGIN = 0.4
_PENALTY = 1.0
_BATCH, _RULES_IN_BATCH, _RATE, _DROPOUT = 96, 256, 0.007, 0.3


class Words(NamedTuple):
    """Sentences in the matcher's space: the mentions' joint vector, and each word with its prior weight."""

    mentions: Tensor
    words: Tensor
    priors: Tensor

    def attended(self, rules: Tensor) -> Tensor:
        """Sentences by rules: the cosine once the words that suit each rule count for more (Eq. 13-15)."""
        likeness = rules @ functional.normalize(self.words, dim=2).mT
        attention = (likeness / _ATTENTION_TEMPERATURE + self.priors.log()[:, None]).softmax(2)
        return (functional.normalize(self.mentions[:, None] + attention @ self.words, dim=2) * rules).sum(2)

    def plain(self) -> Tensor:
        return self.mentions + (self.priors[:, :, None] * self.words).sum(1)


def parts(tokens: Tensor, roles: Tensor, mask: Tensor) -> Tensor:
    """Each row's head, tail and context, before any attention."""
    laid_out = tokens.new_zeros(*mask.shape, tokens.shape[1]).index_put_((mask,), tokens)
    return _priors(roles, mask) @ laid_out


def _priors(roles: Tensor, mask: Tensor) -> Tensor:
    """Rows by parts by places, summing to 1 over the places."""
    weights = functional.one_hot(torch.tensor(_PART_OF_ROLE), POOLS) * torch.tensor(_PRIOR_OF_ROLE)[:, None]
    return functional.normalize(torch.zeros(*mask.shape, POOLS).index_put_((mask,), weights[roles]), 1, 1).mT


def standardise(scaler: Scaler, features: Floats) -> Floats:
    """Unlike `Scaler.apply` this is linear, so it gives the same before pooling as after."""
    scaled: Floats = (features - scaler.mean) / (scaler.spread * scaler.mean.size**0.5)
    return scaled.reshape(len(features), -1)


def project(scaler: Scaler, projection: Tensor, batch: tuple[Tensor, Tensor, Tensor]) -> Words:
    tokens, roles, mask = batch
    part_of = torch.tensor(_PART_OF_ROLE)[roles]
    weights = projection.view(POOLS, tokens.shape[1], -1)
    weights = weights / torch.tensor(scaler.spread * scaler.mean.size**0.5)[:, :, None]
    offsets = torch.tensor(scaler.mean).to(weights)[:, None] @ weights
    projected = weights.new_zeros(len(tokens), weights.shape[2])
    for part in range(POOLS):
        projected[part_of == part] = tokens[part_of == part].to(weights) @ weights[part] - offsets[part]
    words = projected.new_zeros(*mask.shape, projected.shape[1]).index_put_((mask,), projected)
    priors = _priors(roles, mask).to(weights)
    return Words((priors[:, :2] @ words).sum(1), words, priors[:, 2])


def first_projection(features: Floats, targets: Floats) -> Tensor:
    """One direction a label, by ridge regression: a few seeds are too few to train from a random start."""
    gram = features.T @ features if len(features) > features.shape[1] else features @ features.T
    gram[np.diag_indices_from(gram)] += _PENALTY
    centred = (targets - targets.mean(0)).astype(np.float32)
    if len(features) > features.shape[1]:
        return torch.tensor(linalg.solve(gram, features.T @ centred, assume_a="pos")).contiguous()
    return torch.tensor(features.T @ linalg.solve(gram, centred, assume_a="pos"))


def train(
    projection: Tensor,
    scaler: Scaler,
    encodings: Encodings,
    sentences: tuple[Ints, Ints],
    rules: tuple[Floats, Ints],
    steps: int,
    random: np.random.Generator,
) -> Tensor:
    """A sentence should score higher with rules of its label than with others, by a margin (Eq. 19).

    `sentences` are rows and their labels; `rules` are features and their labels.
    """
    projection = projection.clone().requires_grad_()
    optimiser = torch.optim.Adam([projection], lr=_RATE * float(projection.detach().std()))
    noise = torch.Generator().manual_seed(int(random.integers(2**62)))
    for _ in range(steps):
        chosen = random.integers(len(sentences[0]), size=_BATCH)
        rivals = random.permutation(len(rules[1]))[:_RULES_IN_BATCH]
        kept = torch.rand(len(projection), 1, generator=noise) >= _DROPOUT
        words = project(scaler, projection * kept, encodings.batch(sentences[0][chosen]))
        scores = words.attended(functional.normalize(torch.from_numpy(rules[0][rivals]) @ projection))
        right = torch.from_numpy(sentences[1][chosen, None] == rules[1][rivals])
        mean_right = (scores * right).sum(1) / right.sum(1).clamp(min=1)
        best_wrong = scores.masked_fill(right, -1).amax(1)
        torch.autograd.backward(((best_wrong - mean_right + _MARGIN).relu() * right.any(1)).mean())
        optimiser.step()
        optimiser.zero_grad()
    return projection.detach()


class Ballots(NamedTuple):
    """For each sentence: its shortlist of rules, the weight of each one's vote, and each label's total."""

    rules: Ints
    weights: Floats
    totals: Floats


@dataclass(frozen=True)
class Matcher:
    """`rules` are unit vectors. `neighbours` are each rule's entailing ones, padded with itself."""

    scaler: Scaler
    projection: Floats
    rules: Floats
    labels: Ints
    neighbours: Ints
    label_count: int
    null: int | None

    def ballots(self, encodings: Encodings, rows: Ints, numbers: torch.dtype = torch.float64) -> Ballots:
        projection, rules = (torch.tensor(array, dtype=numbers) for array in (self.projection, self.rules))
        neighbours = torch.tensor(self.neighbours)
        trust = ((rules[neighbours] * rules[:, None]).sum(2) / _VOTE_TEMPERATURE).softmax(1)  # Eq. 18
        shortlists = np.empty((len(rows), min(_SHORTLIST, len(rules))), np.int64)
        weights = np.empty(shortlists.shape)
        for part in encodings.by_length(rows, 4096):
            words = project(self.scaler, projection, encodings.batch(rows[part]))
            near = (words.plain() @ rules.T).topk(shortlists.shape[1]).indices
            around = words.attended(rules[neighbours[near].flatten(1)]).view(*near.shape, -1)
            scores = _OWN_SHARE * words.attended(rules[near]) + (1 - _OWN_SHARE) * (trust[near] * around).sum(
                2
            )
            shortlists[part], weights[part] = near.numpy(), (scores / _VOTE_TEMPERATURE).exp().numpy()
        # A label with many rules would otherwise win by their number alone.
        weights /= np.sqrt(np.bincount(self.labels))[self.labels[shortlists]]
        totals = np.ones((len(rows), self.label_count))
        np.add.at(totals, (np.arange(len(rows))[:, None], self.labels[shortlists]), weights)
        if self.null is not None:
            totals[:, self.null] += np.exp(_THRESHOLD / _VOTE_TEMPERATURE)
        return Ballots(shortlists, weights, totals)
