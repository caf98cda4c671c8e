"""The account of a run: what became of every input row, and of every proposed label."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any


@dataclass
class Summary:
    """`rows` were read, and each is `invalid`, `empty` of candidates, or `used` for some.

    Of the `judged` candidates that people have labelled, the `absent` are not in the corpus, so they were
    learned from but settle nothing. `disputed` labels had opposite verdicts, and neither was used.
    """

    rows: int = 0
    invalid: int = 0
    empty: int = 0
    used: int = 0
    candidates: int = 0
    labelled: int = 0
    judged: int = 0
    absent: int = 0
    disputed: int = 0
    proposed: Counter[str] = field(default_factory=Counter)
    accepted: Counter[str] = field(default_factory=Counter)

    def add(self, other: Summary) -> None:
        for name, value in vars(other).items():
            if isinstance(value, Counter):
                getattr(self, name).update(value)
            else:
                setattr(self, name, getattr(self, name) + value)

    @property
    def unsupported(self) -> list[str]:
        """Relations that no fact, rule or label proposed."""
        return sorted(relation for relation, count in self.proposed.items() if not count)

    def table(self) -> list[dict[str, Any]]:
        counts = [(name, self.proposed[name], self.accepted[name]) for name in sorted(self.proposed)]
        counts.append(("total", self.proposed.total(), self.accepted.total()))
        return [{"relation": r, "proposed": p, "accepted": a, "rejected": p - a} for r, p, a in counts]

    def to_json(self) -> dict[str, Any]:
        counts = {name: value for name, value in vars(self).items() if isinstance(value, int)}
        return counts | {"relations": self.table()[:-1], "unsupported": self.unsupported}
