"""The public tasks, each as a function from settings to a result that the independent scorer has scored."""

import time
from dataclasses import dataclass
from statistics import mean

import numpy as np
from harness import read_rows, score

import relmark
from relmark.knowledge.schema import NULL_LABELS
from relmark.pipeline import Trained
from relmark.reporting.quality import calibration_error
from relmark.training.layer import learn_layer


@dataclass
class Result:
    """`confidence` has (probability, whether it was right) for each judged label or chosen class."""

    scores: list[dict]
    confidence: list[list[tuple[float, bool]]]
    rows: list[dict]

    def figures(self):
        errors = [calibration_error(*map(np.array, zip(*run, strict=True))) for run in self.confidence]
        names = {"precision": "precision", "recall": "recall", "F1": "f1", "macro F1": "macro_f1"}
        each = " ".join(str(run["f1"]) for run in self.scores) if len(self.scores) > 1 else None
        means = {shown: mean(run[name] for run in self.scores) for shown, name in names.items()}
        return means | {"calibration": f"{mean(errors):.3f}", "each draw": each}


def verdict_confidence(labels, gold):
    found = {}
    for part in labels.run.parts():
        ids = part.candidates["id"].take(part.labels["cand"]).to_pylist()
        found |= zip(
            zip(ids, part.labels["rel"].to_pylist(), strict=True),
            part.labels["probability"].to_pylist(),
            strict=True,
        )
    return [(found.get((row["id"], row["relation"]), 0.0), row["correct"]) for row in gold]


def trainer(settings, reviewer=None):
    """Stands in for `relmark.train`, with other neural settings. It keeps its last `model`."""

    def train(inputs):
        project = relmark.LiveProject(inputs)
        project.neural = learn_layer(project.lesson, settings, {}, reviewer)
        train.model = project.model
        return Trained(train.model, None)

    return train


class Tasks:
    """`settings` go to every job's Inputs. `train` may be replaced, to learn with other neural settings."""

    def __init__(self, data, train=relmark.train, **settings):
        self.data, self.train, self.settings = data, train, {"parser": "spacy", **settings}

    def inputs(self, name, corpus="corpus.jsonl", **more):
        folder = self.data / name
        files = {
            key: folder / f"{key}.tsv"
            for key in ("kb", "relations", "types")
            if (folder / f"{key}.tsv").exists()
        }
        return relmark.Inputs(folder / corpus, **files | self.settings | more)

    def apply(self, name, corpus, **more):
        """`train` on the task's corpus, then `label --model` on the rows to score."""
        start = time.process_time()
        model = self.train(self.inputs(name, **more)).model
        self.training_seconds = time.process_time() - start
        kept = {key: value for key, value in self.settings.items() if key in ("parser", "cache", "neural")}
        return relmark.label(relmark.Inputs(corpus, **kept), model=model)

    def denoise(self, name, split, verdicts=None):
        """Accept or reject a knowledge base's matches, having learned from `verdicts`, if any."""
        gold = read_rows(self.data / name / ("labels.jsonl" if split == "corpus" else f"{split}.gold.jsonl"))
        labels = self.apply(name, self.data / name / f"{split}.jsonl", labels=verdicts)
        return Result(
            [score(self.data, labels.rows(), gold)], [verdict_confidence(labels, gold)], labels.rows()
        )

    def folds(self, name, choose=lambda verdicts: verdicts):
        """Each fold is labelled by a model that learned from the verdicts of the others."""
        gold, corpus = (read_rows(self.data / name / file) for file in ("labels.jsonl", "corpus.jsonl"))
        rows, confidence = [], []
        for fold in sorted({row["fold"] for row in gold}):
            held = [row for row in gold if row["fold"] == fold]
            ids = {row["id"] for row in held}
            verdicts = choose([row for row in gold if row["fold"] != fold])
            labels = self.apply(name, [row for row in corpus if row["id"] in ids], labels=verdicts)
            rows += labels.rows()
            confidence += verdict_confidence(labels, held)
        return Result([score(self.data, rows, gold)], [confidence], rows)

    def classify(self, name, splits, draws=(1, 2, 3), **more):
        """One model a draw of labels (or, with no draws, one from `more`), and a result for each split."""
        folder = self.data / name
        corpus = [row for split in splits for row in read_rows(folder / f"{split}.jsonl")]
        results = {split: Result([], [], []) for split in splits}
        for labels in [folder / f"labels-{draw}.jsonl" for draw in draws] or [None]:
            rows = self.apply(name, corpus, labels=labels, **more).rows()
            for split, result in results.items():
                gold = read_rows(folder / f"{split}.gold.jsonl")
                truth = {row["id"]: row["relation"] for row in gold}
                result.rows = [row for row in rows if row["id"] in truth]
                result.scores.append(score(self.data, result.rows, gold))
                result.confidence.append(
                    [(r["probability"], _same(r["relation"], truth[r["id"]])) for r in result.rows]
                )
        return results


def _same(given, true):
    return given == true or {given, true} <= set(NULL_LABELS)
