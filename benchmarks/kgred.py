"""The KGRED paper's experiments on SemEval's dev split, and the full system without each kind of evidence."""

import tempfile
from dataclasses import replace
from pathlib import Path
from statistics import mean

from harness import arguments, print_table, read_rows, score
from tasks import Tasks, trainer

import relmark
from relmark.authoring.discovery import Discovery
from relmark.job.rule_files import DEFAULT
from relmark.neural import NeuralSettings, SimulatedReviewer

KGRED_ALONE = NeuralSettings(classifier=False, entailment=False).with_generator()
ABLATIONS = {
    "whole": {},
    "without the generator": {"generator": "none"},
    "nearest seed for the generator": {"generator": "nearest-seed"},
    "without the matcher": {"matcher": False},
    "without the neighbouring loss": {"neighbour_loss": False},
    "without the common loss": {"common_loss": False},
}
SCARCE = {
    "the generator vetoes, 8 rounds": {"generator": "graph", "rounds": 8},
    "the generator proposes, 8 rounds": {"generator": "graph", "generator_proposes": True, "rounds": 8},
    "no generator, 8 rounds": {"generator": "none", "rounds": 8},
    "no generator, 2 rounds": {"generator": "none", "rounds": 2},
}
WITHOUT = {
    "nothing": ({}, DEFAULT),
    "entailment": ({"entailment": False}, DEFAULT),
    "classifier or verifier": ({"classifier": False}, DEFAULT),
    "discovered rules and matcher": ({"discovery": False}, DEFAULT),
    "words": ({}, [pack for pack in DEFAULT if pack != "lexical"]),
    "syntax": ({}, [pack for pack in DEFAULT if pack not in ("paths", "lfl")]),
    "names and types": ({}, [pack for pack in DEFAULT if pack not in ("matches", "nyt")]),
}


def literal_scores(data, model, task="semeval"):
    """The discovered rules as a rule file of their own, with no neural layer and no other rule."""
    with tempfile.TemporaryDirectory() as folder:
        rules = Path(folder, "discovered.mln")
        rules.write_text("Label(cand, rel!)\n" + Discovery(model.neural).text())
        inputs = relmark.Inputs(data / task / "dev.jsonl", rules=rules, parser="none", neural=False)
        return score(data, relmark.label(inputs).rows(), read_rows(data / task / "dev.gold.jsonl"))


def kgred(args, reviewer=None, **changes):
    """F1 with KGRED's rules and matcher as the only evidence, and how good the rules are word for word."""
    train, runs = trainer(replace(KGRED_ALONE, **changes), reviewer), []
    for draw in args.draws:
        result = Tasks(args.data, train, rules="neural", parser="none").classify("semeval", ["dev"], [draw])
        literal = literal_scores(args.data, train.model)
        runs.append(
            {"F1": result["dev"].scores[0]["f1"], "rules": len(train.model.neural.findings.rules)}
            | {f"literal {name}": literal[name] for name in ("precision", "recall")}
        )
    return {name: mean(run[name] for run in runs) for name in runs[0]}


def whole(args):
    return [kgred(args)]


def ablations(args):
    return [{"KGRED": name} | kgred(args, **changes) for name, changes in ABLATIONS.items()]


def rounds(args):
    return [{"round": count} | kgred(args, rounds=count) for count in args.rounds]


def reviews(args):
    corpus, gold = (read_rows(args.data / f"semeval/corpus{part}.jsonl") for part in ("", ".gold"))
    truth = {row["id"]: row["relation"] for row in gold}
    reviewer = SimulatedReviewer(
        {(r["text"], r["h"]["pos"][0], r["t"]["pos"][0]): truth[r["id"]] for r in corpus}
    )
    return [{"simulated reviews": 0, "chosen by": None} | kgred(args)] + [
        {"simulated reviews": budget, "chosen by": choice}
        | kgred(args, reviewer, review_budget=budget, review_choice=choice)
        for budget in (50, 100)
        for choice in ("inconsistency", "uncertainty", "random")
    ]


def scarce(args):
    """Seeded by descriptions, and by five examples for each relation. The classifier is left out."""
    for task in ("fewrel", "semeval"):
        for name, changes in SCARCE.items():
            train = trainer(NeuralSettings(classifier=False, **changes))
            tasks = Tasks(args.data, train, rules="neural", parser="none")
            shots = task == "semeval" and tasks.classify(task, ["dev"], args.draws[:1], shots=5)["dev"]
            result, literal = shots or tasks.described(task), literal_scores(args.data, train.model, task)
            yield {"task": task, "KGRED": name, "F1": result.scores[0]["f1"]} | {
                "rules": len(train.model.neural.findings.rules),
                **{f"literal {part}": literal[part] for part in ("precision", "recall")},
            }


def evidence(args):
    rows = []
    for name, (changes, packs) in WITHOUT.items():
        tasks = Tasks(args.data, trainer(NeuralSettings(**changes)), rules=list(packs))
        results = {
            "semeval dev": tasks.classify("semeval", ["dev"], args.draws)["dev"],
            "hoffmann folds": tasks.folds("hoffmann"),
            "nyt10m dev": tasks.denoise("nyt10m", "dev", args.data / "nyt10m/labels.jsonl"),
        }
        rows.append({"without": name} | {task: result.figures()["F1"] for task, result in results.items()})
    return rows


if __name__ == "__main__":
    parts = {part.__name__: part for part in (whole, ablations, rounds, reviews, scarce, evidence)}
    args = arguments(__doc__, parts=list(parts), draws=[1, 2, 3], rounds=[1, 2, 4, 8])
    for part in args.parts:
        print_table(list(parts[part](args)))
