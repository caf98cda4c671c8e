"""Discovering rules, and writing them as a rule file."""

import math
import re
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pyarrow as pa

from relmark.engine.errors import InputError, Location
from relmark.engine.files.disk import read_text, refuse_overwriting, write_text
from relmark.engine.logic.syntax import quote
from relmark.job.inputs import Inputs
from relmark.knowledge.cache import digest
from relmark.knowledge.text.records import Candidate
from relmark.labelling.neural_source import NeuralEvidence
from relmark.neural.values import DiscoveredRule, Reviewer
from relmark.pipeline import labeler_for, open_workspace
from relmark.runs.record import Part
from relmark.training.layer import learn_neural, neural_settings
from relmark.training.weights import Training

_CONFIDENT = 0.8
_SEAL = "// Unedited while the rest of this file has the digest "


@dataclass(frozen=True)
class Discovery:
    """Rules found `among_facts` were only tried on pairs that a knowledge base links, and say so."""

    evidence: NeuralEvidence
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


def discover(inputs: Inputs, out: str | Path | None = None, reviewer: Reviewer | None = None) -> Discovery:
    """Seeds are the labelled examples, the user's rules and, with a knowledge base, its confident labels."""
    if not inputs.neural:
        raise InputError("discovery is the neural layer's work", hint="Leave out --no-neural.")
    if out:
        _refuse_replacing(Path(out))
        refuse_overwriting(Path(out), inputs.files("corpus", "labels", "kb"))
    workspace = open_workspace(inputs)
    confident = None
    if workspace.kb:
        labeler = labeler_for(workspace, Training(workspace).model())
        confident = _sure_labels(labeler.decide(workspace.sample()).part, workspace.schema.null or "NA")
    elif workspace.judgements and workspace.rulebook.proposers:
        confident = pa.table({"key": [], "rel": []})
    # With no more seeds than labelling has, it is the same layer, and comes from the cache.
    settings = replace(neural_settings(inputs), discovery=True, classifier=confident is None)
    evidence = learn_neural(workspace, settings, reviewer, confident)
    discovery = Discovery(evidence, bool(workspace.kb) and not workspace.open_relations)
    if out:
        _refuse_replacing(Path(out))
        text = discovery.text()
        write_text(Path(out), f"{_SEAL}{digest(text).hex()}\n{text}")
    return discovery


def _sure_labels(part: Part, null: str) -> pa.Table:
    """(key, rel) of each likely label, and the null label for a candidate that has only unlikely ones."""
    keys, candidates = part.candidates["key"], part.labels["cand"].to_numpy()
    probability = part.labels["probability"].to_numpy()
    likely = part.labels.filter(probability > _CONFIDENT)
    rejected = np.setdiff1d(candidates, candidates[probability > 1 - _CONFIDENT])
    rows = np.concatenate([likely["cand"].to_numpy(), rejected])
    return pa.table({"key": keys.take(rows), "rel": likely["rel"].to_pylist() + [null] * len(rejected)})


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
