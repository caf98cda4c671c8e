"""An audit: how good a run's labels are, from a person's answers on a random sample of them."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import orjson
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from relmark.analysis.explanation import check_relation
from relmark.analysis.sampling import UNPROPOSED, Calibration, Estimate, Sample
from relmark.analysis.tallies import UNKNOWN, turns
from relmark.engine.errors import InputError, Location
from relmark.engine.files.disk import atomic, read_text, write_text
from relmark.job.answer_files import append_rows
from relmark.job.audit_answers import FILE, read_audit
from relmark.job.outputs import guard
from relmark.knowledge.entities.places import hashed, row_key
from relmark.knowledge.text.records import spans_of
from relmark.labelling.deciding import accept
from relmark.runs.record import Part, Run

WIDTH = 0.2
_NO_LABEL = -1  # in place of a relation's number
_UNIT = np.dtype(
    [
        ("subject", np.int64),  # the candidate's key and the relation, which outlast a run
        ("relation", np.int32),
        ("probability", np.float64),
        ("accepted", np.bool_),
        ("leading", np.bool_),  # whether a low enough threshold would accept it
        ("part", np.int32),
        ("row", np.int32),
    ]
)


@dataclass(frozen=True)
class AuditQuestion:
    """Does the text state this relation? With no `relation`: does it state any?"""

    id: str
    text: str
    head: tuple[int, int]
    tail: tuple[int, int]
    relation: str | None
    subject: int


@dataclass(frozen=True)
class Finding:
    """Of so many `accepted` labels, by so many `answers`. An estimate is None until it has a basis."""

    accepted: int
    answers: int
    precision: Estimate | None
    recall: Estimate | None

    @classmethod
    def of(cls, sample: Sample) -> Finding:
        return cls(int(sample.sizes[1].sum()), len(sample.counted), sample.precision, sample.recall)


class Audit:
    """Estimates precision and recall over the candidates that no person had judged. Get one by `Audit.of`.

    Each answer is on disk at once, and counts again in the audit of a later run.

    Attributes:
        relations: those of the run.
        learned: how many answers are on candidates that the run has since learned from. Those count as they
            stood when they were asked, so that mending the sample's errors cannot improve the estimate.
    """

    def __init__(
        self, part: Callable[[int], Part], manifest: Mapping[str, Any], answers: Path, seed: int = 0
    ) -> None:
        self._part, self._manifest, self.file, self._seed = lru_cache(2)(part), manifest, answers, seed
        self.relations: list[str] = list(manifest["relations"])
        self._hashes = np.array([*map(hashed, self.relations), 0], np.int64)
        found = [self._units_of(number) for number in range(manifest.get("parts", 1))]
        self._judged = np.concatenate([np.empty(0, np.int64), *(keys for _, keys in found)])
        self._unjudged = _shuffled(np.concatenate([np.empty(0, _UNIT), *(units for units, _ in found)]), seed)
        self._read: object = None
        self.refresh()

    @classmethod
    def of(cls, run: Run, answers: str | Path = FILE, seed: int = 0) -> Audit:
        """Audit a run.

        Args:
            run: the record of the run.
            answers: the file of JSON lines that holds the answers.
            seed: of the sample.
        """
        guard(Path(answers), run.files)
        return cls(run.part, run.manifest, Path(answers), seed)

    def question(self, width: float = WIDTH, relation: str | None = None) -> AuditQuestion | None:
        """The next one, or None once the intervals of all the labels, or of one relation, are this narrow."""
        places, sample = self._sample(relation)
        place = sample.next(width)
        return None if place is None else self.about(int(self._units["subject"][places[place]]))

    def about(self, subject: int) -> AuditQuestion:
        unit = self._unit(subject)
        (row,) = self._part(int(unit["part"])).candidates.slice(unit["row"], 1).to_pylist()
        relation = None if unit["relation"] == _NO_LABEL else self.relations[unit["relation"]]
        return AuditQuestion(row["id"], row["text"], **spans_of(row), relation=relation, subject=subject)

    def answer(self, question: AuditQuestion, relation: str | None) -> None:
        """Give the relation that the text states: the one asked about for yes, and None for no."""
        check_relation(relation, self.relations)
        unit, ends = self._unit(question.subject), {"h": question.head, "t": question.tail}
        row = {
            "id": question.id,
            "text": question.text,
            **{end: {"name": question.text[a:b], "pos": [a, b]} for end, (a, b) in ends.items()},
            "relation": question.relation or relation or self._manifest["null"],
            "correct": question.relation in (None, relation),
            "audit": {
                "probability": question.relation and float(unit["probability"]),
                "accepted": bool(unit["accepted"]),
            },
        }
        append_rows(self.file, [row])
        self.refresh()

    def undo(self) -> None:
        """Take back the last answer in the file."""
        if not read_audit(self.file):
            raise InputError("there is nothing to undo")
        write_text(self.file, "".join(read_text(self.file).rstrip().rpartition("\n")[:2]))
        self.refresh()

    def refresh(self) -> None:
        """Take up the file of answers as it now is."""
        if (answers := read_audit(self.file)) == self._read:
            return
        self._read, numbers = answers, {name: number for number, name in enumerate(self.relations)}
        said, learned = dict[int, int](), {}
        for answer, is_learned in zip(answers, np.isin([a.key for a in answers], self._judged), strict=True):
            named, probability = numbers.get(answer.relation), answer.probability
            if (relation := _NO_LABEL if probability is None else named) is not None:
                subject = answer.key ^ int(self._hashes[relation])
                said[subject] = named if named is not None and answer.correct else len(numbers)
                if is_learned:
                    chance = UNPROPOSED if probability is None else probability
                    learned[subject] = subject, relation, chance, answer.accepted, answer.accepted, -1, -1
        self.learned, self._units = len(learned), self._unjudged
        if learned:
            earlier = np.array(list(learned.values()), _UNIT)
            self._units = _shuffled(np.concatenate([self._unjudged, earlier]), self._seed)
        # For each unit, the number of the relation that it states, which is past the last one for none.
        self._said = np.full(len(self._units), UNKNOWN)
        places = np.flatnonzero(np.isin(self._units["subject"], np.fromiter(said, np.int64)))
        self._said[places] = [said[subject] for subject in self._units["subject"][places].tolist()]
        vars(self).pop("calibration", None)

    def finding(self, relation: str | None = None) -> Finding:
        """Of all the labels, or of one relation's."""
        return Finding.of(self._sample(relation)[1])

    @cached_property
    def calibration(self) -> Calibration:
        """A function from the run's probabilities to those that the answers bear out."""
        rows = self._sample(None)[1].counted
        rows = rows[self._units["relation"][rows] != _NO_LABEL]
        return Calibration.fit(self._units["probability"][rows], self._said[rows] < len(self.relations))

    def threshold(self, precision: float) -> tuple[float, Finding] | None:
        """The lowest that should give this precision by the calibration, and what the sample says of it."""
        units, exclusive = self._units, self._manifest["exclusive"]
        probability = units["probability"][units["leading"]]
        steps = np.ceil(100 * probability.round(9)).astype(np.int64)  # accepted at any step below this
        true, count = (
            np.bincount(steps, weights, 102)[:0:-1].cumsum()[::-1]
            for weights in (self.calibration(probability), None)
        )
        for step in (0, *range(51, 100)) if exclusive else range(1, 100):
            if count[step] and true[step] >= precision * count[step]:
                accepted = units["leading"] & (units["probability"].round(9) > step / 100)
                sample = Sample(units["probability"], accepted, self._truth(slice(None), None))
                return step / 100 or 0.5, Finding.of(sample)
        return None

    def summary(self, precision: float = 0.9) -> dict[str, Any]:
        """All the findings, as JSON has them. `precision` is the one that a threshold is wanted for."""

        def row(finding: Finding) -> dict[str, Any]:
            return {k: v._asdict() if isinstance(v, Estimate) else v for k, v in vars(finding).items()}

        present = np.unique(self._units["relation"]).tolist()
        names = [name for number, name in enumerate(self.relations) if number in present]
        overall = self.finding()
        found = self.threshold(precision) if overall.answers else None
        return {
            "overall": row(overall),
            "relations": [{"relation": name, **row(self.finding(name))} for name in names],
            "calibration": vars(self.calibration)
            | {"examples": [(p, float(self.calibration(p))) for p in (0.1, 0.3, 0.5, 0.7, 0.9)]},
            "wanted": precision,
            "threshold": found and {"threshold": found[0], **row(found[1])},
            "learned": self.learned,
        }

    def write_calibrated(self, labels: Path, out: Path, read: Iterable[Path] = ()) -> None:
        """Copy the run's output, adding `calibrated` to each row that has a relation."""
        guard(out, [labels, self.file, *read])
        if not self.finding().answers:
            raise InputError("has no answers to calibrate by", Location(str(self.file)))
        with atomic(out) as scratch, scratch.open("wb") as file:
            file.writelines(orjson.dumps(row) + b"\n" for row in self._calibrated(labels))

    def _calibrated(self, labels: Path) -> Iterator[dict[str, Any]]:
        judged = set(self._judged.tolist())
        with labels.open("rb") as lines:
            for row in map(orjson.loads, lines):
                if row["relation"] != self._manifest["null"]:
                    settled = row["probability"] == 1 and row_key(row) in judged
                    row["calibrated"] = (
                        1.0 if settled else round(float(self.calibration(row["probability"])), 4)
                    )
                yield row

    def _sample(self, relation: str | None) -> tuple[NDArray[np.int64], Sample]:
        """A candidate with no label may state any relation, so it is in the sample of each."""
        check_relation(relation, self.relations)
        units, number = self._units, None if relation is None else self.relations.index(relation)
        places = np.arange(len(units))
        if number is not None:
            places = places[(units["relation"] == number) | (units["relation"] == _NO_LABEL)]
        truth = self._truth(places, number)
        return places, Sample(units["probability"][places], units["accepted"][places], truth)

    def _truth(self, places: NDArray[np.int64] | slice, relation: int | None) -> NDArray[np.int8]:
        said = self._said[places]
        true = said < len(self.relations) if relation is None else said == relation
        return np.where(said == UNKNOWN, UNKNOWN, true).astype(np.int8)

    def _unit(self, subject: int) -> np.void:
        for place in np.flatnonzero(self._unjudged["subject"] == subject):
            unit: np.void = self._unjudged[place]
            return unit
        raise InputError("this label is no longer among those to audit")

    def _units_of(self, number: int) -> tuple[NDArray[np.void], NDArray[np.int64]]:
        """A part's labels and its candidates that have none. Also the keys of the judged, which sit out."""
        part = self._part(number)
        labels, keys = part.labels, part.candidates["key"].to_numpy()
        rows, probability = labels["cand"].to_numpy(), labels["probability"].to_numpy()
        relation = pc.index_in(labels["rel"].cast(pa.string()), pa.array(self.relations, pa.string()))
        real = np.asarray(relation.is_valid(), np.bool_)
        bare = np.setdiff1d(np.arange(len(keys)), rows[real])
        units = np.zeros(int(real.sum()) + len(bare), _UNIT)
        exclusive = self._manifest["exclusive"]
        for name, of_labels, of_bare in (
            ("row", rows, bare),
            ("relation", relation.fill_null(0).to_numpy(), _NO_LABEL),
            ("probability", probability, UNPROPOSED),
            ("accepted", labels["accepted"].to_numpy(), False),
            ("leading", accept(labels, probability, exclusive, 0), False),
        ):
            units[name] = np.concatenate([of_labels[real], np.broadcast_to(of_bare, len(bare))])
        units["part"], units["subject"] = number, keys[units["row"]] ^ self._hashes[units["relation"]]
        judged = np.unique(keys[rows[labels["settled"].to_numpy()]])
        return units[~np.isin(keys[units["row"]], judged)], judged


def _shuffled(units: NDArray[np.void], seed: int) -> NDArray[np.void]:
    """By a hash of each subject, so that every run has the same order. The mixing is SplitMix64's."""
    rank = (units["subject"] ^ turns(units["subject"]) ^ hashed(f"audit {seed}")).astype(np.uint64)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        rank = (rank ^ (rank >> shift)) * np.uint64(factor)
    return np.take(units, np.argsort(rank))
