"""Trying things out: a draft rule on the corpus, and the rules on a typed sentence."""

import re
from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from relmark import engine
from relmark.analysis.explanation import Explanation, check_relation, explanation
from relmark.engine.errors import InputError
from relmark.engine.logic.program import Program, Rule
from relmark.engine.logic.syntax import Implies, Variable, atoms, quote
from relmark.job.inputs import Inputs, given
from relmark.job.judgements import Judgements
from relmark.job.rulebook import KB_MATCHES, LABEL, Rulebook, conjuncts, declarations
from relmark.knowledge.formats import read_records
from relmark.knowledge.text.records import spans_of
from relmark.labelling.model import Model
from relmark.labelling.problem import Problem
from relmark.live import Workspace
from relmark.neural.settings import PREDICATES as NEURAL
from relmark.pipeline import labeler_for, open_workspace, run_manifest
from relmark.runs.record import SHOWN
from relmark.training.layer import learn_neural
from relmark.training.weights import Training

_CALL = re.compile(r"(?<![\w\\])(?!HEAD|TAIL)[A-Z]\w*\(")


@dataclass(frozen=True)
class Matches:
    """Of `count` matching candidates, `rows` quotes some; `in_kb` counts those that have each relation."""

    count: int
    searched: int
    rows: list[dict[str, Any]]
    in_kb: dict[str, int]


def grep(inputs: Inputs, body: str, limit: int = 20) -> Matches:
    """`body` is a rule's body, a whole rule, or a pattern. The quoted rows are spread over all matches."""
    workspace = Workspace(replace(inputs, rules=()))
    workspace.read_all()
    declared = declarations(workspace.predicates)
    text = re.sub(r"^\s*[-+]?[\d.]+\s+", "", body) if _CALL.search(body) else f"Match(c, {quote(body)})"
    formula = engine.parse_formula(text, declarations=declared)
    formula = formula.body if isinstance(formula, Implies) else formula
    program = Program({d.name: d for d in declared}, (Rule("draft", formula, 1.0),))
    draft = Rulebook.checked(
        program, workspace.schema, workspace.predicates, bool(workspace.parser), inputs.neural
    )
    first = next(atoms(formula), None)
    if (
        not first
        or not isinstance(first.args[0], Variable)
        or any(a.predicate == LABEL for a in atoms(formula))
    ):
        raise InputError(
            "a draft says something of a candidate, and nothing of Label",
            hint='Try Match(c, "HEAD of TAIL").',
        )
    all_pairs = not any(getattr(part, "predicate", "") in KB_MATCHES for part in conjuncts(formula))
    neural = learn_neural(Workspace(inputs)) if NEURAL.keys() & draft.wanted else None
    count, searched, rows, in_kb = 0, 0, list[dict[str, Any]](), Counter[str]()
    for records in workspace.corpus.shards():
        shard = workspace.knowledge.shard(records, all_pairs)
        facts = Problem(shard, draft, Judgements(), scores=neural.scores(shard) if neural else {}).facts
        bound = engine.bindings(draft.program.rules[0].formula, draft.program, engine.Database(facts))
        found = shard.table.take(np.unique(bound[first.args[0].name].to_numpy()))
        count, searched = count + len(found), searched + len(shard)
        known = zip(*(found[name].to_pylist() for name in ("exact", "short", "approximate")), strict=True)
        relations = [a + b + c for a, b, c in known]
        in_kb.update(relation for each in relations for relation in each)
        quoted = np.linspace(0, len(found) - 1, min(len(found), limit - len(rows)), dtype=int)
        for i, row in zip(quoted.tolist(), found.select(SHOWN).take(quoted).to_pylist(), strict=True):
            judgement = workspace.judgements.by_key.get(row["key"])
            said = {"in_kb": relations[i], "verdicts": judgement.values if judgement else {}}
            rows.append({"id": row["id"], "text": row["text"], **spans_of(row), "path": row["path"], **said})
    return Matches(count, searched, rows, dict(in_kb.most_common()))


def try_text(
    inputs: Inputs,
    text: str,
    *,
    head: str | None = None,
    tail: str | None = None,
    relation: str | None = None,
    model: Model | str | Path | None = None,
) -> list[Explanation]:
    """Explain the labels of typed text. Naming a `relation` weighs it even if nothing proposes it."""
    if bool(head) != bool(tail):
        raise InputError("name both the head and the tail, or neither")
    rows = [{"text": text, "h": {"name": head}, "t": {"name": tail}}] if head else [{"text": text}]
    # The corpus is slow to read, and matters only if it teaches: the neural layer, its own facts, or ties.
    teaches = given(inputs.corpus) and (not given(inputs.kb) or (inputs.neural and not model))
    workspace = open_workspace(inputs if teaches else replace(inputs, corpus=rows), model)
    if given(inputs.corpus) and not (teaches or model) and workspace.rulebook.scope != "candidate":
        workspace = open_workspace(inputs)
    check_relation(relation, list(workspace.schema.relations))
    labeler = labeler_for(workspace, workspace.model or Training(workspace).model())
    if relation:
        labeler = replace(labeler, forced=[relation], all_pairs=True)
    part = labeler.decide(labeler.find(list(read_records(rows)))).part
    manifest = run_manifest(workspace, labeler)
    return [explanation(part, row, manifest, relation) for row in range(len(part.candidates))]
