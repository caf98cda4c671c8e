"""Choosing the labels whose verdicts would teach the weights most."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import orjson
from numpy.typing import NDArray
from scipy import sparse

from relmark import engine
from relmark.job.inputs import Inputs
from relmark.job.rule_files import LABEL
from relmark.knowledge.text.records import spans_of
from relmark.live import LiveProject

_POOL = 2000  # labels to choose among, and judged ones to allow for: the work is cubic in this
_MARGIN = 240  # characters


@dataclass(frozen=True)
class LabelQuestion:
    """`row` is the candidate as an OpenNRE row. `before` and `after` are its document's text round it."""

    row: dict[str, Any]
    text: str
    head: tuple[int, int]
    tail: tuple[int, int]
    relation: str
    probability: float
    before: str = ""
    after: str = ""

    def verdict(self, correct: bool, relation: str | None = None) -> dict[str, Any]:
        return self.row | {"relation": relation or self.relation, "correct": correct}


def questions(inputs: Inputs | LiveProject, count: int = 20) -> list[LabelQuestion]:
    """The unjudged labels whose verdicts would teach most, each allowing for those before it.

    Args:
        inputs: the job, or a project that is loaded already.
        count: the most questions to return.
    """
    project = LiveProject.of(inputs)
    problem, seed = project.survey(2 * _POOL), project.inputs.seed
    probability = engine.infer(problem.ground(), seed=seed).probabilities(LABEL)
    # The written rules, not the learned ones: a template's unseen instances are what there is to learn.
    network = problem.under(project.job.rulebook).ground()
    spreads = network.rules.spreads(engine.DEFAULT_SPREAD) * network.rules.learnable
    features = sparse.csr_array(network.effects(LABEL)[0] @ sparse.diags_array(spreads))
    judged = problem.known[0]
    real = np.flatnonzero(problem.is_real)
    rng = np.random.default_rng(seed)
    pool, judged = (rng.permutation(rows)[:_POOL] for rows in (np.setdiff1d(real, judged), judged))
    chosen, records = [], next(project.job.corpus.shards())
    for row in most_instructive(features, probability, pool, judged, count):
        (label,) = problem.labels.slice(row, 1).to_pylist()
        (found,) = problem.shard.table.slice(label["cand"], 1).to_pylist()
        head, tail = spans_of(found).values()
        own = orjson.loads(found["row"])
        around = _around(own, records[found["record"]].text) if found["found"] else ()
        chosen.append(LabelQuestion(own, found["text"], head, tail, label["rel"], probability[row], *around))
    return chosen


def _around(row: dict[str, Any], document: str) -> tuple[str, ...]:
    if (start := row["offset"]) is None:
        return ()
    end = start + len(row["text"])
    return document[max(0, start - _MARGIN) : start], document[end : end + _MARGIN] * ("gap" not in row)


def most_instructive(
    features: sparse.csr_array,
    probability: NDArray[np.float64],
    pool: NDArray[np.int64],
    judged: NDArray[np.int64],
    count: int,
) -> list[int]:
    """Greedily, the label whose verdict most shrinks the variance of the pool's undecided log-odds.

    Doubtful labels alone misjudge how many are true, so every second one tells most about that number.
    `features` are scaled so that every weight has a unit prior. The posterior is Laplace's.
    """
    rows = np.concatenate([pool, judged])
    covariance = (features[rows] @ features[rows].T).toarray()
    information = (probability * (1 - probability))[rows].clip(1e-4)
    n = len(pool)
    if len(judged):
        noisy = covariance[n:, n:] + np.diag(1 / information[n:])
        covariance = covariance[:n, :n] - covariance[:n, n:] @ np.linalg.solve(noisy, covariance[n:, :n])
    information, chosen = information[:n], list[int]()
    for turn in range(min(count, n)):
        spread = covariance.diagonal() + 1 / information
        gain = ((covariance @ information) ** 2 if turn % 2 else covariance**2 @ information**2) / spread
        gain[chosen] = -1
        chosen.append(best := int(gain.argmax()))
        covariance = covariance - np.outer(covariance[best], covariance[best]) / spread[best]
    return [int(pool[i]) for i in chosen]
