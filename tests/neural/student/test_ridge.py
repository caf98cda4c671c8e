import numpy as np
import pytest
from scipy import special

from relmark.neural.student.ridge import Link, kernel, solve


@pytest.mark.parametrize("seed", range(5))
def test_held_out_scores_equal_refitting_without_the_group(seed):
    random = np.random.default_rng(seed)
    points = random.normal(size=(30, 5))
    points /= np.linalg.norm(points, axis=1, keepdims=True)
    gram, targets, groups = kernel(points, points), random.normal(size=(30, 3)), random.integers(12, size=30)
    _, held_out = solve(gram, targets, groups, 0.1)
    for group in set(groups):
        out = groups == group
        coefficients = np.linalg.solve(gram[~out][:, ~out] + 0.1 * np.eye((~out).sum()), targets[~out])
        assert held_out[out] == pytest.approx(gram[out][:, ~out] @ coefficients)


def test_the_link_recovers_a_planted_slope_and_offset():
    random = np.random.default_rng(0)
    scores = random.normal(size=5000)
    targets = random.random(5000) < special.expit(2.5 * scores - 1)
    assert Link.fit(scores, targets, exclusive=False) == pytest.approx((2.5, -1), abs=0.2)
