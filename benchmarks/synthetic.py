"""Large, varied inputs for timing: real sentences, with invented names swapped in."""

import random

from harness import read_rows, write_rows

_SYLLABLES = [c + v for c in "bdfghklmnprstvz" for v in ("a", "e", "i", "o", "u", "an", "el", "or")]


def invented_name(rng):
    return " ".join("".join(rng.choices(_SYLLABLES, k=rng.randint(2, 4))).capitalize() for _ in range(2))


def knowledge_base(data, size, rng):
    """`size` facts over nearly as many entities, a few of which are hubs, as countries are."""
    relations = [
        line.split("\t")[1] for line in (data / "nyt-raw/kb.tsv").read_text("utf-8").splitlines()[1:]
    ]
    names = [invented_name(rng) for _ in range(size)]
    return [(names[int(size * rng.random() ** 3)], rng.choice(relations), name) for name in names]


def sentences(data, facts, count, rng):
    """Candidates (text, head, tail, relation): a news sentence each, about a fact, and no two alike."""
    frames = read_rows(data / "nyt-raw/dev.jsonl") + read_rows(data / "hoffmann/corpus.jsonl")
    for _ in range(count):
        frame, (head, relation, tail) = rng.choice(frames), rng.choice(facts)
        text, done, spans = "", 0, {}
        for end, name in sorted((("h", head), ("t", tail)), key=lambda item: frame[item[0]]["pos"]):
            start, stop = frame[end]["pos"]
            text += frame["text"][done:start]
            spans[end] = {"name": name, "pos": [len(text), len(text) + len(name)]}
            text, done = text + name, stop
        yield {"text": text + frame["text"][done:], **spans}, relation


def write_job(data, folder, rows, facts, raw, seed=0):
    """A corpus (raw text or candidates), a knowledge base, and verdicts drawn at random. Returns the rows."""
    rng = random.Random(seed)
    folder.mkdir(parents=True, exist_ok=True)
    kb = knowledge_base(data, facts, rng)
    (folder / "kb.tsv").write_text(
        "head\trelation\ttail\n" + "".join("\t".join(fact) + "\n" for fact in kb), "utf-8"
    )
    if raw:
        with (folder / "corpus.txt").open("w", encoding="utf-8") as corpus:
            corpus.writelines(row["text"] + "\n" for row, _ in sentences(data, kb, rows, rng))
        return []
    made = [
        ({"id": str(i), **row}, relation) for i, (row, relation) in enumerate(sentences(data, kb, rows, rng))
    ]
    write_rows(folder / "corpus.jsonl", (row for row, _ in made))
    verdicts = (row | {"relation": relation, "correct": rng.random() < 0.5} for row, relation in made[:1000])
    write_rows(folder / "verdicts.jsonl", verdicts)
    return [row for row, _ in made]
