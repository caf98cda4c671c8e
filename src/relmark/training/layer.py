"""Handing a job's supervision to the neural layer, and keeping what it learns."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import orjson
import pyarrow as pa
import pyarrow.compute as pc
import safetensors.numpy

from relmark import engine, neural
from relmark.engine.logic.syntax import Atom, Constant, Implies
from relmark.job.inputs import Inputs
from relmark.job.judgements import Judgements
from relmark.job.rulebook import LABEL, Rulebook, concluded_relation
from relmark.knowledge.entities.documents import candidates_of
from relmark.knowledge.evidence.shard import Shard
from relmark.knowledge.tables import pack, pack_tables, unpack, unpack_tables
from relmark.labelling.neural_source import NeuralEvidence, neural_version, proposals
from relmark.labelling.problem import Problem
from relmark.live import Workspace
from relmark.neural.settings import NeuralSettings
from relmark.neural.values import Findings, Reviewer, Supervision


def neural_settings(inputs: Inputs) -> NeuralSettings:
    settings = NeuralSettings.fast() if inputs.fast else NeuralSettings()
    return replace(
        settings,
        encoder=inputs.encoder or settings.encoder,
        entailment_model=inputs.entailment_model or settings.entailment_model,
    )


def learn_neural(
    workspace: Workspace,
    settings: NeuralSettings | None = None,
    reviewer: Reviewer | None = None,
    confident: pa.Table | None = None,
) -> NeuralEvidence:
    """The user's rules teach the layer only where nothing else does, so that editing one retrains nothing.

    For discovery, `confident` adds labels (key, rel) that the network is sure of, and all rules teach.
    """
    inputs, judged = workspace.inputs, workspace.judged()
    settings = settings or neural_settings(inputs)
    rules_teach = confident is not None or not (workspace.judgements or workspace.kb)
    shard = judged
    if rules_teach or workspace.judgements:
        sample = workspace.sample()
        useful = pc.invert(pc.is_in(sample.table["key"], judged.table["key"]))
        if workspace.kb and not workspace.open_relations:  # the rest comes and goes with the user's rules
            useful = pc.and_(useful, np.isin(np.arange(len(sample)), proposals(sample)[0]))
        shard += sample.take(np.flatnonzero(useful))
    supervision = _supervision(workspace, shard, rules_teach, confident)
    rows, relations = proposals(shard)
    schema = workspace.schema
    if workspace.kb:  # rejected sentences show what a rule must not match
        schema = replace(schema, null=schema.null or "NA")

    def fit() -> bytes:
        candidates = list(candidates_of(shard.table))
        layer, facts = neural.NeuralLayer.fit(
            candidates,
            schema,
            supervision,
            (rows, relations) if workspace.kb and confident is None else None,
            settings,
            workspace.cache,
            inputs.seed,
            reviewer,
            only_labelled=True,
        )
        state, tensors = layer.state()
        findings = Findings.from_state(state)
        cited = {rule.example for rule in findings.rules} | {r for q in findings.questions for r in q.rows}
        examples = {str(row): candidates[row] for row in sorted(cited)}
        held_out = {name: table.filter(pc.less(table["cand"], len(judged))) for name, table in facts.items()}
        stored = orjson.dumps(
            {"layer": state, "examples": examples, "predicates": sorted({"Entails", *facts})},
            list,
            orjson.OPT_SERIALIZE_NUMPY,
        )
        return pack(
            {"state": stored, "tensors": safetensors.numpy.save(tensors), "held_out": pack_tables(held_out)}
        )

    seen = shard.table.select(["key", "text", "head_types", "tail_types"]).to_pydict()
    taught = replace(supervision, decisions={}), sorted(supervision.decisions.items()), confident is None
    key = (
        neural_version(),
        seen,
        schema,
        taught,
        rows,
        relations,
        settings,
        inputs.seed,
        _folder_stamps(settings),
    )
    parts = unpack(fit() if reviewer else workspace.cache.one("layers", key, fit))
    return NeuralEvidence(parts["state"], parts["tensors"], unpack_tables(parts["held_out"]))


def _folder_stamps(settings: NeuralSettings) -> list[tuple[str, int, int]]:
    """A model in a folder can change under the same name."""
    files = (file for name in (settings.encoder, settings.entailment_model) for file in Path(name).glob("*"))
    return sorted((str(file), file.stat().st_size, file.stat().st_mtime_ns) for file in files)


def _supervision(
    workspace: Workspace, shard: Shard, rules_teach: bool, confident: pa.Table | None
) -> Supervision:
    examples, verdicts, schema = [], [], workspace.schema
    for row, judgement in workspace.judgements.on(shard):
        if judgement.complete:
            true = judgement.true[:1] if schema.exclusive else judgement.true
            examples += [(row, relation) for relation in true or [schema.null or "NA"]]
        else:
            verdicts += [(row, relation, value) for relation, value in judgement.values.items()]
    seeds, matches = _from_rules(workspace.rulebook, shard) if rules_teach else ([], [])
    if confident is not None:
        row_of = {key: row for row, key in enumerate(shard.table["key"].to_pylist())}
        labels = zip(confident["key"].to_pylist(), confident["rel"].to_pylist(), strict=True)
        matches += [(row_of[key], relation) for key, relation in labels if key in row_of]
    return Supervision(
        examples, verdicts, seeds, sorted(set(matches)), shard.pairs.tolist(), workspace.decisions
    )


def _from_rules(rulebook: Rulebook, shard: Shard) -> tuple[list[tuple[str, str]], list[tuple[int, str]]]:
    """A rule that is just a pattern is a seed. Of any other, the layer gets the matches."""
    seeds, others = [], []
    for rule in rulebook.proposers:
        match rule.formula, concluded_relation(rule):
            case Implies(Atom("Match", (_, Constant(pattern)))), str(relation):
                seeds.append((pattern, relation))
            case _:
                others.append(rule)
    program = replace(rulebook.program, rules=tuple(others))
    facts = Problem(shard, Rulebook(program), Judgements()).facts
    matched = engine.implied(others, program, engine.Database(facts), LABEL)
    return sorted(set(seeds)), list(zip(*matched.to_pydict().values(), strict=True))
