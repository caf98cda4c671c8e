"""Scores how oddly a rule sits among other rules and among its own matches (Eq. 20-23)."""

import numpy as np
import torch
from torch.nn import functional

from relmark.neural.arrays import Floats, Ints

_WIDTH, _STEPS, _BATCH, _RATE = 64, 40, 128, 0.05
_DROPOUT, _TEMPERATURE = 0.3, 0.1
_NEAREST = 10
_SMOOTHING = 0.1


def contrastive(features: Floats, random: np.random.Generator) -> Floats:
    """Unit vectors under which two noisy views of one text lie together, and other texts apart."""
    noise = torch.Generator().manual_seed(int(random.integers(2**62)))
    texts = torch.from_numpy(features)
    projection = torch.randn(texts.shape[1], _WIDTH, generator=noise).requires_grad_()
    optimiser = torch.optim.Adam([projection], lr=_RATE)
    for _ in range(_STEPS):
        twice = texts[random.permutation(len(texts))[:_BATCH]].repeat(2, 1)
        views = functional.normalize(
            twice * (torch.rand(twice.shape, generator=noise) >= _DROPOUT) @ projection
        )
        likeness = (views @ views.T / _TEMPERATURE).masked_fill(torch.eye(len(views)).bool(), -torch.inf)
        partners = torch.arange(len(views)).roll(len(views) // 2)
        torch.autograd.backward(functional.cross_entropy(likeness, partners))
        optimiser.step()
        optimiser.zero_grad()
    return functional.normalize(texts @ projection.detach()).numpy()


def among_rules(vectors: Floats, labels: Ints, compatible: np.ndarray) -> Floats:
    """Eq. 21, over each rule's nearest rules. `compatible` says which labels are the same or entail."""
    distances = 1 - vectors @ vectors.T
    near = np.argsort(distances, 1, kind="stable")[:, 1 : _NEAREST + 1]
    agree = compatible[labels[:, None], labels[near]]
    return np.array(
        [_ratio(row[others], same) for row, others, same in zip(distances, near, agree, strict=True)]
    )


def among_matches(rule: Floats, sentences: Floats, agree: np.ndarray) -> float:
    """Eq. 22. `agree` says which of the matched sentences were given the rule's label."""
    return _ratio(1 - sentences @ rule, agree)


def _ratio(distances: Floats, agree: np.ndarray) -> float:
    """The nearest that agrees over the furthest that does not. An empty side counts as unrelated."""
    nearest = distances[agree].min() if agree.any() else 1
    furthest = distances[~agree].max() if not agree.all() else 1
    return float((nearest + _SMOOTHING) / (furthest + _SMOOTHING))
