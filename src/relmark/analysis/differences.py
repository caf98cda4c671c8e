"""What changed between two runs, and which rules changed it."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from relmark.knowledge.text.records import spans_of
from relmark.runs.record import Part, Run

_MOVED = 0.05  # a smaller change in probability is not worth a mention
_NO_RULE = "(verdicts, rivals or proposals)"


@dataclass(frozen=True)
class Difference:
    """Each gained or lost label is put down to the rule that pushed it furthest that way.

    `moved` counts the labels that kept their decision but not their probability. `scores` are the
    cross-validated ones before and after, where both runs learned from labels.
    """

    gained: int
    lost: int
    moved: int
    by_rule: list[dict[str, Any]]
    by_relation: list[dict[str, Any]]
    examples: list[dict[str, Any]]
    scores: dict[str, tuple[float, float]]


class _Side:
    """One run's labels, other than the null one, as flat arrays."""

    def __init__(self, run: Run, relations: list[str]) -> None:
        self.parts = list(run.parts())
        self.starts = np.cumsum([0, *(len(part.labels) for part in self.parts)])
        nothing = np.empty(0, np.int64)
        self.relation = np.concatenate([nothing, *(_relations(part, relations) for part in self.parts)])
        keys = np.concatenate(
            [nothing, *(p.candidates["key"].take(p.labels["cand"]).to_numpy() for p in self.parts)]
        )
        self.identity = keys + self.relation
        self.probability = np.concatenate(
            [nothing, *(p.labels["probability"].to_numpy() for p in self.parts)]
        )
        accepted = np.concatenate([nothing, *(part.labels["accepted"].to_numpy() for part in self.parts)])
        self.accepted = (accepted > 0) & (self.relation >= 0)

    def rows_of(self, identities: NDArray[np.int64]) -> NDArray[np.int64]:
        """-1 where this run did not propose the label."""
        return np.asarray(pc.index_in(pa.array(identities), pa.array(self.identity)).fill_null(-1), np.int64)

    def pushes(self, rows: NDArray[np.int64], sign: int) -> list[pa.Table]:
        """(which of the rows, rule, contribution), with a template's instances under its name."""
        tables = []
        for part, start in zip(self.parts, self.starts, strict=False):
            which = np.flatnonzero((rows >= start) & (rows < start + len(part.labels)))
            labels = part.labels.take(rows[which] - start)
            names = part.rule_families()
            columns = {
                "which": which[pc.list_parent_indices(labels["rules"]).to_numpy()],
                "rule": names.take(pc.list_flatten(labels["rules"])),
                "push": sign * pc.list_flatten(labels["contributions"]).to_numpy().clip(-1e6, 1e6),
            }
            tables.append(pa.table(columns))
        return tables

    def candidate(self, row: int) -> dict[str, Any]:
        number = int(np.searchsorted(self.starts, row, "right")) - 1
        part = self.parts[number]
        (found,) = part.candidates.slice(
            part.labels["cand"][row - self.starts[number]].as_py(), 1
        ).to_pylist()
        return {"id": found["id"], "text": found["text"], **spans_of(found)}


def _relations(part: Part, relations: list[str]) -> NDArray[np.int64]:
    found = pc.index_in(part.labels["rel"].cast(pa.string()), pa.array(relations, pa.string()))
    return np.asarray(found.fill_null(-1), np.int64)


def diff(before: Run, after: Run, examples: int = 3) -> Difference:
    """The labels gained and lost between two runs, by rule and by relation.

    Args:
        before, after: the records of the runs.
        examples: how many gained labels to quote, and how many lost.
    """
    relations = sorted({*before.manifest["relations"], *after.manifest["relations"]})
    old, new = _Side(before, relations), _Side(after, relations)
    by_rule: dict[str, dict[str, Any]] = {}
    by_relation: dict[str, dict[str, Any]] = {}
    quoted, totals = [], {}
    for change, has, lacks in (("gained", new, old), ("lost", old, new)):
        rows = np.flatnonzero(has.accepted)
        twins = lacks.rows_of(has.identity[rows])
        flipped = ~np.append(lacks.accepted, False)[twins]
        rows, twins = rows[flipped], twins[flipped]
        causes = _causes([*has.pushes(rows, 1), *lacks.pushes(twins, -1)], len(rows))
        totals[change] = len(rows)
        named = (
            ("rule", by_rule, causes),
            ("relation", by_relation, np.array(relations, object)[has.relation[rows]]),
        )
        for heading, tally, names in named:
            for entry in pc.value_counts(pa.array(names, pa.string())).to_pylist():
                blank = {heading: entry["values"], "gained": 0, "lost": 0}
                tally.setdefault(entry["values"], blank)[change] = entry["counts"]
        chances = has.probability[rows], np.append(lacks.probability, 0)[twins]
        for i in np.argsort(chances[1] - chances[0], kind="stable")[:examples].tolist():
            was, now = (float(chance[i]) for chance in (chances[::-1] if change == "gained" else chances))
            label = {"change": change, "relation": relations[has.relation[rows[i]]], "rule": causes[i]}
            quoted.append(label | {"before": was, "after": now} | has.candidate(int(rows[i])))
    twins = old.rows_of(new.identity)
    kept = (twins >= 0) & (new.relation >= 0) & (np.append(old.accepted, False)[twins] == new.accepted)
    moved = int((np.abs(np.append(old.probability, 0)[twins] - new.probability)[kept] >= _MOVED).sum())
    earlier, later = (run.manifest["scores"] or {} for run in (before, after))
    return Difference(
        totals["gained"],
        totals["lost"],
        moved,
        sorted(by_rule.values(), key=lambda row: -row["gained"] - row["lost"]),
        sorted(by_relation.values(), key=lambda row: row["relation"]),
        quoted,
        {name: (earlier[name], later[name]) for name in ("precision", "recall", "f1") if earlier and later},
    )


def _causes(pushes: list[pa.Table], count: int) -> NDArray[np.object_]:
    causes = np.full(count, _NO_RULE, object)
    if count:
        net = pa.concat_tables(pushes).group_by(["which", "rule"]).aggregate([("push", "sum")])
        net = net.filter(pc.greater(net["push_sum"], 1e-6)).sort_by(
            [("push_sum", "ascending"), ("rule", "ascending")]
        )
        causes[net["which"].to_numpy()] = net["rule"].to_numpy()  # the strongest is assigned last
    return causes
