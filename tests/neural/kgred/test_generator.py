import numpy as np
import pytest
import torch

from relmark.neural import NeuralSettings
from relmark.neural.kgred.generator import Generator, generate
from relmark.neural.kgred.graph import CONTRADICT, ENTAIL, Links

RULES = np.array([[1, 0], [0, 1], [1, 1], [0.9, 0.2]], np.float32)  # the third lies midway
LABELS = np.array([0, 1, -1, -1])


def links(count, *edges):
    nodes, kinds = np.zeros((2, count, 1), np.int64)
    for source, kind, target in edges:
        nodes[target], kinds[target] = source, kind
    return Links(nodes, kinds)


@pytest.mark.parametrize(
    ("source", "kind", "label"), [(0, ENTAIL, 0), (1, ENTAIL, 1), (0, CONTRADICT, 1), (1, CONTRADICT, 0)]
)
def test_an_edge_decides_a_rule_that_lies_midway(source, kind, label):
    chances = generate(
        RULES, LABELS, 2, links(4, (source, kind, 2)), links(2), NeuralSettings(generator="graph")
    )
    assert chances.argmax(1).tolist() == [0, 1, label, 0]


def test_the_baseline_takes_the_nearest_other_seed():
    chances = generate(RULES, LABELS, 2, links(4), links(2), NeuralSettings(generator="nearest-seed"))
    assert chances.argmax(1)[[0, 1, 3]].tolist() == [1, 0, 0]


def test_a_seed_is_never_handed_its_own_label():
    both_ways, generator = links(4, (0, ENTAIL, 3), (3, ENTAIL, 0)), Generator(2, 2)
    known = torch.tensor([[1.0, 0], [0, 1], [0, 0], [0, 0]])
    first, second = (
        generator(torch.tensor(RULES), k, both_ways, links(2))[0] for k in (known, known[[1, 1, 2, 3]])
    )
    assert torch.equal(first[0], second[0])
    assert not torch.equal(first[3], second[3])
