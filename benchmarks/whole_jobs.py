"""Whole commands from a cold cache, beside the same in `--release`, a checkout of an earlier release.

`--share` runs that part of each job's corpus.
"""

import filecmp
import json
import random
import tempfile
from itertools import islice
from pathlib import Path

from harness import arguments, print_table, relmark_command, timed
from synthetic import write_job

PLAIN = "--parser", "none", "--no-neural"
LABEL = "label", "--out", "labels.jsonl", "--json"
_VERBS = "own found lead join hire sell buy visit marry fund sue advise host build teach train employ back"


def raw(args, folder):
    """A million sentences and a million facts, with no models."""
    write_job(args.data, folder, rows := int(args.share * 1_000_000), rows, raw=True)
    return *LABEL, "corpus.txt", "--kb", "kb.tsv", *PLAIN


def relations(args, folder):
    """100,000 candidates and 1,000 relations."""
    write_job(args.data, folder, rows := int(args.share * 100_000), rows // 2, raw=False)
    header, *facts = (folder / "kb.tsv").read_text("utf-8").splitlines()
    names, rng = [f"{random.Random(n).choice(_VERBS.split())}_{n}" for n in range(1000)], random.Random(0)
    renamed = (f"{head}\t{rng.choice(names)}\t{tail}\n" for head, _, tail in (f.split("\t") for f in facts))
    (folder / "kb.tsv").write_text(f"{header}\n{''.join(renamed)}", "utf-8")
    return *LABEL, "corpus.jsonl", "--kb", "kb.tsv", *PLAIN


def news(args, folder):
    """The default job on nyt-raw."""
    return *LABEL, *_task(args, "nyt-raw/corpus.txt", folder, "kb", "types", "relations")


def candidates(args, folder):
    """The default job on nyt10m's candidates."""
    return *LABEL, *_task(args, "nyt10m/corpus.jsonl", folder, "kb", "relations")


def fast(args, folder):
    """nyt-raw under --fast, with no parser."""
    return *news(args, folder), "--fast", "--parser", "none"


def training(args, folder):
    """Training on semeval's 400 examples."""
    task = _task(args, "semeval/corpus.jsonl", folder, "relations")
    return "train", *task, "--labels", args.data / "semeval/labels-1.jsonl", "--model", "model"


def _task(args, corpus, folder, *files):
    source = args.data / corpus
    lines = source.read_bytes().splitlines(keepends=True)
    (folder / source.name).write_bytes(b"".join(lines[: int(args.share * len(lines))]))
    return source.name, *(f"--{name}={source.with_name(name)}.tsv" for name in files)


def run(words, folder, release="", cores=0):
    with tempfile.TemporaryDirectory(dir=folder) as cache:
        return timed(relmark_command(*words, "--cache", cache, release=release, cores=cores), folder)


def compared(args, job, folder):
    words, runs = job(args, folder), {}
    for cores in args.cores:
        if args.release:
            runs["the release", cores] = run(words, folder, args.release, cores)
        runs["this code", cores] = run(words, folder, cores=cores)
        if (out := folder / "labels.jsonl").exists():
            kept = out.rename(folder / f"{cores}.jsonl")
            assert filecmp.cmp(kept, folder / f"{args.cores[0]}.jsonl", False), "the cores changed the output"
    for (code, cores), took in runs.items():
        count = json.loads(took.output)["candidates"] if "--json" in words else None
        yield {"job": job.__name__, "code": code, "cores": cores, "candidates": count} | took.figures()


def added(args, folder):
    """A thousand sentences after a labelled corpus, with a saved model."""
    rows = int(args.share * 1_000_000)
    write_job(args.data, folder, rows + 1000, rows, raw=True)
    whole = (folder / "corpus.txt").rename(folder / "whole.txt")
    steps = {"the corpus": rows, "the same again": rows, "with a thousand more": rows + 1000}
    for step, count in steps.items():
        with whole.open("rb") as lines, (folder / "corpus.txt").open("wb") as corpus:
            corpus.writelines(islice(lines, count))
        if not (folder / "model").exists():
            run(("train", "corpus.txt", "--kb", "kb.tsv", *PLAIN, "--model", "model"), folder)
        took = timed(relmark_command(*LABEL, "corpus.txt", "--model", "model", "--cache", "cache"), folder)
        yield {"labelling": step} | took.figures()


if __name__ == "__main__":
    jobs = {job.__name__: job for job in (raw, relations, news, candidates, fast, training)}
    args = arguments(__doc__, parts=[*jobs, "added"], release="", cores=[1, 2], share=1.0)
    for name in args.parts:
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch)
            print_table([*(compared(args, jobs[name], folder) if name in jobs else added(args, folder))])
