"""Labels rule bodies by passing what is known along the rule graph (Eq. 1-12)."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from relmark.neural.arrays import Floats, Ints
from relmark.neural.kgred.graph import CONTRADICT, ENTAIL, Links
from relmark.neural.settings import NeuralSettings

_STEPS, _RATE = 12, 0.01
_MARGIN = 0.5
_APART = 0.3  # contradicting nodes are pushed apart until their cosine is this low, and no further
_NEIGHBOUR_LOSS_WEIGHT = 0.2
_TEMPERATURE = 0.1


class Generator(nn.Module):
    """Each step adds to a node's vector and starts near zero, so training sets out from nearest-label."""

    def __init__(self, width: int, label_count: int) -> None:
        super().__init__()
        identity = torch.eye(width)
        self.attention = nn.Parameter(identity.clone())
        self.edge_vectors = nn.Parameter(torch.zeros(2, width))
        self.messages = nn.Parameter(torch.stack([0.2 * identity, -0.02 * identity]))  # entail, contradict
        self.summary, self.summary_query = nn.Parameter(identity.clone()), nn.Parameter(torch.zeros(width))
        self.labels = nn.Parameter(torch.zeros(label_count, width))
        self.from_label = nn.Parameter(0.2 * identity)
        self.update = nn.Parameter(torch.zeros(width, width))

    def forward(
        self, rules: Tensor, known: Tensor, links: Links, label_links: Links
    ) -> tuple[Tensor, Tensor]:
        """Unit vectors of rules and of labels. `known` is rules by labels: the belong-to edges."""
        salience = (torch.tanh(rules @ self.summary) @ self.summary_query).exp()
        members = functional.normalize(known * salience[:, None], 1, 0)
        labels = functional.normalize(self.labels + members.T @ rules)  # Eq. 5-6
        labels = self._pass(labels, labels, label_links)
        # Labels join the last hop alone. Any earlier, a seed's own label would come back to it.
        rules = self._pass(rules, rules, links)  # Eq. 8
        rules = self._pass(rules, rules + known @ labels @ self.from_label, links)  # Eq. 7
        return rules, labels

    def _pass(self, own: Tensor, sent: Tensor, links: Links) -> Tensor:
        """Eq. 1-4, with attention normalised within each kind of edge."""
        kinds, nodes = torch.from_numpy(links.kinds), torch.from_numpy(links.nodes)
        keys, queries = sent @ self.attention, own @ self.attention
        heard = own
        for place, kind in enumerate((ENTAIL, CONTRADICT)):
            linked = (kinds == kind).any(1).nonzero()[:, 0]
            query = torch.tanh(queries[linked] + self.edge_vectors[place])
            scores = (
                (keys[nodes[linked]] * query[:, None]).sum(2).masked_fill(kinds[linked] != kind, -torch.inf)
            )
            message = (scores.softmax(1)[:, :, None] * sent[nodes[linked]]).sum(1)
            heard = heard.index_add(0, linked, message @ self.messages[place])
        return functional.normalize(heard + functional.leaky_relu(heard @ self.update))


def generate(
    rules: Floats, labels: Ints, label_count: int, links: Links, label_links: Links, settings: NeuralSettings
) -> Floats:
    """Rules by labels: each label's probability. `labels` is negative for a rule that has none yet."""
    vectors, held = functional.normalize(torch.tensor(rules)), torch.from_numpy(labels >= 0)
    known = functional.one_hot(torch.from_numpy(labels).clamp(min=0), label_count).float() * held[:, None]
    if settings.generator == "nearest-seed":
        likeness = (vectors @ vectors[held].T).index_put_(
            (held.nonzero()[:, 0], torch.arange(int(held.sum()))), torch.tensor(-1.0)
        )
        return known[held][likeness.argmax(1)].numpy()

    generator = Generator(vectors.shape[1], label_count)
    optimiser = torch.optim.Adam(generator.parameters(), lr=_RATE * (16 / max(16, vectors.shape[1])))
    for _ in range(_STEPS if settings.common_loss or settings.neighbour_loss else 0):
        bodies, names = generator(vectors, known, links, label_links)
        loss = torch.zeros(())
        if settings.common_loss:
            loss = loss + _common_loss(bodies[held] @ names.T, known[held].bool())
        if settings.neighbour_loss:
            loss = loss + _NEIGHBOUR_LOSS_WEIGHT * (
                _neighbour_loss(bodies, links) + _neighbour_loss(names, label_links)
            )
        torch.autograd.backward(loss)
        optimiser.step()
        optimiser.zero_grad()
    with torch.no_grad():
        bodies, names = generator(vectors, known, links, label_links)
        chances: Floats = (bodies @ names.T / _TEMPERATURE).softmax(1).numpy()
    return chances


def _common_loss(likeness: Tensor, own: Tensor) -> Tensor:
    """Eq. 12: a rule lies nearer its label than any other, by a margin."""
    return (likeness.masked_fill(own, -1).amax(1) - likeness[own] + _MARGIN).relu().mean()


def _neighbour_loss(vectors: Tensor, links: Links) -> Tensor:
    """Eq. 11: entailing nodes lie together, and contradicting nodes apart."""
    nodes, places = np.nonzero(links.kinds)
    likeness = (vectors[nodes] * vectors[links.nodes[nodes, places]]).sum(1)
    entails = torch.from_numpy(links.kinds[nodes, places] == ENTAIL)
    return torch.where(entails, 1 - likeness, (likeness - _APART).relu()).sum() / max(1, len(nodes))
