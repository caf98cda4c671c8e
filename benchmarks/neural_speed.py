"""Neural evidence from a cold cache, beside the same models run plainly through sentence-transformers."""

import random
import time
from dataclasses import replace

from harness import arguments, print_table, read_rows
from sentence_transformers import CrossEncoder, SentenceTransformer
from tasks import Tasks, trainer

import relmark
from relmark.knowledge.cache import Cache
from relmark.knowledge.entities.tables import candidates_of
from relmark.knowledge.evidence.built_in import KnowledgeBaseMatches
from relmark.neural import NeuralSettings
from relmark.neural.pretrained.hypotheses import fill, hypotheses

BATCH = 32
WHOLE = {"precision": "full", "context": 100}


def jobs(data):
    """For each kind of supervision: what to train on, and other text to label."""
    tasks = Tasks(data)
    news, verdicts = read_rows(data / "nyt-raw/dev.jsonl"), data / "hoffmann/labels.jsonl"
    facts = {row["id"]: row["relation"] for row in read_rows(data / "nyt-raw/dev.gold.jsonl")}
    news = [row for row in news if facts[row["id"]] != "NA"]
    kb = [{"head": r["h"]["name"], "relation": facts[r["id"]], "tail": r["t"]["name"]} for r in news]
    return {
        "knowledge base": (tasks.inputs("hoffmann"), news, kb),
        "verdicts": (tasks.inputs("hoffmann", labels=verdicts), news, kb),
        "examples": (
            tasks.inputs("semeval", labels=data / "semeval/labels-1.jsonl"),
            read_rows(data / "semeval/dev.jsonl"),
            None,
        ),
    }


def ours(model, inputs):
    """Seconds for the shard's neural facts. A few other rows have loaded the models."""
    project = relmark.LiveProject(inputs, model)
    labeler = replace(project.labeler, knowledge=replace(project.knowledge, cache=Cache(None)))
    records = list(project.job.corpus)
    warm_up, shard = labeler.find(records[:20]), labeler.find(records[20:])
    _ = labeler.problem(warm_up).facts
    _ = replace(labeler, sources=[]).problem(shard).facts  # parsing and the other facts are not timed
    start = time.perf_counter()
    _ = labeler.problem(shard).facts
    return time.perf_counter() - start, shard


def plain(encoder, entailment, model, shard):
    """Whole sentences through whole models, for the hypotheses that the default setting may ask about."""
    candidates, settings = list(candidates_of(shard.table)), NeuralSettings()
    if model.kb:
        asked, most = (
            zip(*KnowledgeBaseMatches.table(shard).to_pydict().values(), strict=True),
            settings.hypotheses,
        )
    else:  # the classifier's three likeliest relations would be asked about; any three cost the same
        asked, most = [(row, r) for row in range(len(shard)) for r in list(model.schema.relations)[:3]], 1
    pairs = [
        (text, fill(sentence, head.name, tail.name))
        for row, relation in asked
        for text, head, tail in [candidates[row]]
        for sentence in hypotheses(shard.knowledge.schema.relations[relation])[:most]
    ]
    start = time.perf_counter()
    if len(model.neural.predicates) > 1:
        encoder.encode([text for text, _, _ in candidates], batch_size=BATCH, output_value="token_embeddings")
    entailment.predict(sorted(pairs, key=lambda pair: len(pair[0])), batch_size=BATCH)
    return time.perf_counter() - start


def speed(args):
    names = NeuralSettings()
    peers = (
        SentenceTransformer(names.encoder, device="cpu"),
        CrossEncoder(names.entailment_model, device="cpu"),
    )
    table = []
    for name, (training, rows, kb) in jobs(args.data).items():
        inputs = relmark.Inputs(random.Random(0).sample(rows, min(len(rows), args.rows + 20)), kb=kb)
        default, fast = (relmark.train(replace(training, fast=fast)).model for fast in (False, True))
        (seconds, shard), (fast_seconds, _) = ours(default, inputs), ours(fast, inputs)
        plain_seconds = plain(*peers, default, shard)
        timings = {"plain": plain_seconds, "default": seconds, "fast": fast_seconds}
        table.append(
            {"learned from": name}
            | {f"{system}, candidates/s": len(shard) / took for system, took in timings.items()}
            | {"default / plain": plain_seconds / seconds, "fast / default": seconds / fast_seconds}
        )
    return table


def cost(args):
    """What int8 and the windows round the mentions cost in F1."""
    rows = []
    for name, changes in {"default": {}, "full precision, whole sentences": WHOLE}.items():
        tasks = Tasks(args.data, trainer(NeuralSettings(**changes)))
        results = {
            "hoffmann folds": tasks.folds("hoffmann"),
            "no verdicts": tasks.denoise("hoffmann", "corpus"),
        }
        rows.append({"models": name} | {task: result.figures()["F1"] for task, result in results.items()})
    return rows


if __name__ == "__main__":
    args = arguments(__doc__, parts=["speed", "cost"], rows=400)
    for part in args.parts:
        print_table({"speed": speed, "cost": cost}[part](args))
