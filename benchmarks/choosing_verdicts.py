"""Verdicts chosen by `relmark review`, beside random ones. A simulated reviewer answers from gold."""

import random
from dataclasses import replace
from statistics import mean

from harness import arguments, print_table, read_rows, score
from tasks import Tasks

import relmark

GOLD = {"hoffmann": "labels.jsonl", "nyt10m": "dev.gold.jsonl", "crowd-open": "dev.gold.jsonl"}
STEP = 10
SHOWN = (0, 20, 50, 100, 200)


def place(row, relation):
    return row["text"], *row["h"]["pos"], *row["t"]["pos"], relation


def as_corpus(verdicts):
    return list({row["id"]: {key: row[key] for key in ("id", "text", "h", "t")} for row in verdicts}.values())


def halves(verdicts, seed):
    """One to ask about and one to score, which share no sentence."""
    texts = sorted({row["text"] for row in verdicts})
    asked = set(random.Random(seed).sample(texts, len(texts) // 2))
    return ([row for row in verdicts if (row["text"] in asked) is side] for side in (True, False))


def chosen_by_review(inputs, pool):
    """Asks in batches, as the command does, among the labels that the simulated reviewer can answer."""
    answers, asked = {place(row, row["relation"]): row for row in pool}, []
    project = relmark.LiveProject(replace(inputs, corpus=as_corpus(pool)))
    count = 3 * STEP
    while len(asked) < max(SHOWN):
        questions = relmark.questions(project, count)
        known = [row for q in questions if (row := answers.get(place(q.row, q.relation)))]
        if len(known) < STEP:  # those that it cannot answer keep coming back
            assert len(questions) == count, "the questions ran out"
            count *= 2
        else:
            project.add_verdicts(known[:STEP])
            asked += known[:STEP]
    return asked


def trial(data, inputs, verdicts, seed):
    """F1 on one half after each number of verdicts on the other, by how those were chosen."""
    pool, held = halves(verdicts, seed)
    orders = {
        "review": chosen_by_review(inputs, pool),
        "random": random.Random(seed).sample(pool, max(SHOWN)),
    }

    def f1(labels):
        return score(
            data, relmark.label(replace(inputs, corpus=as_corpus(held), labels=labels)).rows(), held
        )["f1"]

    return {choice: [f1(order[:count]) for count in SHOWN] for choice, order in orders.items()}


def main():
    args = arguments(__doc__, seeds=6)
    tasks = Tasks(args.data, neural=False)
    for name, gold in GOLD.items():
        verdicts = read_rows(args.data / name / gold)
        trials = [trial(args.data, tasks.inputs(name), verdicts, seed) for seed in range(args.seeds)]
        table = []
        for choice in ("review", "random"):
            means = map(mean, zip(*(each[choice] for each in trials), strict=True))
            table.append({"task": name, "chosen by": choice} | dict(zip(map(str, SHOWN), means, strict=True)))
        print_table(table)


if __name__ == "__main__":
    main()
