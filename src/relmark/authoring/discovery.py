"""Discovering rules, and writing them as a rule file."""

import math
import re
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from relmark.engine.errors import InputError, Location
from relmark.engine.files.disk import read_text, write_text
from relmark.engine.logic.syntax import quote
from relmark.job.inputs import Inputs
from relmark.job.outputs import guard
from relmark.knowledge.cache import digest
from relmark.knowledge.text.records import Candidate
from relmark.labelling.neural_source import StoredLayer
from relmark.live import LiveProject
from relmark.neural.values import DiscoveredRule, Reviewer
from relmark.runs.record import Part
from relmark.training.layer import learn_layer, neural_settings

_CONFIDENT = 0.8
_SEAL = "// Unedited while the rest of this file has the digest "


@dataclass(frozen=True)
class Discovery:
    """Rules found `among_facts` were only tried on pairs that a knowledge base links, and say so."""

    evidence: StoredLayer
    among_facts: bool = False

    @property
    def rules(self) -> list[DiscoveredRule]:
        return sorted(
            self.evidence.findings.rules, key=lambda rule: (rule.relation, -rule.support, rule.pattern)
        )

    def text(self) -> str:
        """A rule's weight is the log-odds of its estimated precision."""
        blocks = [
            "// Rules discovered by relmark. Precisions are the model's estimates, not counts of verdicts.\n"
        ]
        for rule in self.rules:
            precision = min(max(rule.precision, 0.55), 0.99)
            name = f"discovered_{digest(rule.pattern, rule.relation).hex()[:8]}"
            known = f"InKB(c, {quote(rule.relation)}) ^ " * self.among_facts
            lines = [
                f"// support {rule.support}, precision {rule.precision:.2f}{', reviewed' * rule.reviewed}",
                f"// example: {_bracketed(self.evidence.example(rule.example))}",
                *([f"// argued for by: {'; '.join(rule.neighbours)}"] if rule.neighbours else []),
                f"/// {name}",
                f"{math.log(precision / (1 - precision)):.2f}  "
                f"{known}Match(c, {quote(rule.pattern)}) => Label(c, {quote(rule.relation)})",
            ]
            blocks.append("\n".join(lines) + "\n")
        return "\n".join(blocks)


def discover(
    inputs: Inputs, out: str | Path | None = None, reviewer: Reviewer | None = None, generator: bool = False
) -> Discovery:
    """Discover rules. Seeds are the examples, the user's rules and a knowledge base's confident labels.

    Args:
        inputs: the job, with the neural layer on.
        out: the rule file to write. One that has been edited is not replaced.
        reviewer: is shown a rule and some matches, and answers with the right relation, or None to reject it.
        generator: whether KGRED's graph network must agree with a rule's matches, over more rounds.
    """
    if not inputs.neural:
        raise InputError("discovery is the neural layer's work", hint="Leave out --no-neural.")
    if out:
        guard(Path(out), inputs.files("corpus", "labels", "kb", "types", "relations"), "rules")
        _refuse_replacing(Path(out))
    project, sure = LiveProject(inputs), None
    plan = project.plan
    if plan.proposed_by("facts", "description"):
        sure = _sure_labels(project.labeler.decide(project.sample()).part, project.job.schema.null or "NA")
    elif plan.proposed_by("rules") and not plan.taught_by("rules"):
        sure = {}
    # With no more seeds than labelling has, it is the same layer, and comes from the cache.
    settings = replace(neural_settings(inputs), discovery=True, classifier=sure is None)
    settings = settings.with_generator() if generator else settings
    evidence = learn_layer(project.lesson, settings, project.job.decisions, reviewer, sure).layer
    discovery = Discovery(evidence, bool(plan.proposed_by("facts")) and not plan.taught)
    if out:
        _refuse_replacing(Path(out))
        text = discovery.text()
        write_text(Path(out), f"{_SEAL}{digest(text).hex()}\n{text}")
    return discovery


def _sure_labels(part: Part, null: str) -> dict[int, list[str]]:
    """By candidate key: its likely labels, or the null label if it has only unlikely ones."""
    keys, candidates = part.candidates["key"].to_pylist(), part.labels["cand"].to_numpy()
    probability = part.labels["probability"].to_numpy()
    sure = {keys[row]: [null] for row in np.setdiff1d(candidates, candidates[probability > 1 - _CONFIDENT])}
    for label in part.labels.select(["cand", "rel"]).filter(probability > _CONFIDENT).to_pylist():
        sure.setdefault(keys[label["cand"]], []).append(label["rel"])
    return sure


def _refuse_replacing(out: Path) -> None:
    if out.exists():
        seal, _, rest = read_text(out).replace("\r\n", "\n").partition("\n")
        if seal != _SEAL + digest(rest).hex():
            raise InputError("is not as `discover` left it", Location(str(out)), "Choose another --out.")


def _bracketed(candidate: Candidate) -> str:
    text = candidate.text
    marks = [(m.start, 1, "[") for m in candidate[1:]] + [(m.end, 0, "]") for m in candidate[1:]]
    for position, _, mark in sorted(marks, reverse=True):
        text = text[:position] + mark + text[position:]
    start = max(0, min(candidate.head.start, candidate.tail.start) - 100)
    return re.sub(r"[\s\x00-\x1f\x7f-\x9f]+", " ", text[start : start + 400]).strip()
