"""Every command and its Python call, on a small and a large project, with a warm cache unless said."""

import contextlib
import tempfile
import time
from pathlib import Path

from harness import arguments, print_table, relmark_command, timed
from synthetic import write_job

import relmark
from relmark import Inputs, Run
from relmark.knowledge.cache import Cache

SENTENCE = "Ada Voss was born in Lyon."
PATTERN = "HEAD *3 of TAIL"


def steps(inputs):
    """Each command's words, and the same job in Python."""

    def run(**options):
        return Run.of("labels.jsonl", **options)

    def first_label():
        return relmark.label(Inputs(**vars(inputs) | {"cache": "other-cache"}), "labels.jsonl")

    typed = {"head": "Ada Voss", "tail": "Lyon", "relation": "/people/person/place_of_birth"}
    return {
        "label, cold cache": (["label"], first_label),
        "label": (["label"], lambda: relmark.label(inputs, "labels.jsonl")),
        "train": (["train", "--model", "model"], lambda: relmark.train(inputs, "model")),
        "label --model": (
            ["label", "--model", "model"],
            lambda: relmark.label(Inputs(inputs.corpus, cache=inputs.cache), "labels.jsonl", "model"),
        ),
        "evaluate": (
            ["evaluate", "labels.jsonl", "verdicts.jsonl"],
            lambda: relmark.evaluate("labels.jsonl", "verdicts.jsonl"),
        ),
        "check": (["check"], lambda: relmark.check(inputs)),
        "rules": (["rules"], lambda: relmark.rule_table(inputs)),
        "grep": (["grep", PATTERN], lambda: relmark.grep(inputs, PATTERN)),
        "explain": (["explain", "7"], lambda: relmark.explain(run(), "7")),
        "try": (
            ["try", SENTENCE, *(f"--{name}={value}" for name, value in typed.items())],
            lambda: relmark.try_text(inputs, SENTENCE, **typed),
        ),
        "diff": (["diff"], lambda: relmark.diff(run(previous=True), run())),
        "review, ten questions": (None, lambda: relmark.questions(inputs, 10)),
        "report": (["report"], lambda: relmark.report(run(), "report.html")),
        "export": (
            ["export", "--format", "parquet", "--out", "labels.parquet"],
            lambda: relmark.export("labels.jsonl", "parquet", Path("labels.parquet")),
        ),
        "mln export": (["mln", "export", "--out", "mln"], lambda: relmark.export_mln(inputs, "mln-again")),
        "indicators": (["indicators"], lambda: relmark.indicator_table(inputs)),
        "predicates": (["predicates"], relmark.predicate_table),
        "init": (
            ["init", "corpus.jsonl", "--kb", "kb.tsv", "--folder", "new"],
            lambda: relmark.init(inputs, "new-again"),
        ),
        "cache": (["cache"], lambda: Cache(inputs.cache_folder).sizes()),
    }


def main():
    args = arguments(__doc__, rows=[300, 100_000], folder="")
    table = {}
    for rows in args.rows:
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(args.folder or scratch) / str(rows)
            write_job(args.data, folder, rows, rows // 2, raw=False, seed=1)
            (folder / "relmark.toml").write_text(
                'corpus = "corpus.jsonl"\nkb = "kb.tsv"\nlabels = "verdicts.jsonl"\n'
                'parser = "none"\nneural = false\ncache = "cache"\n'
            )
            with contextlib.chdir(folder):
                for name, (words, call) in steps(relmark.Project.find().inputs()).items():
                    row = table.setdefault(name, {"seconds": name})
                    row[f"command, {rows:,}"] = words and timed(relmark_command(*words)).seconds
                    start = time.perf_counter()
                    call()
                    row[f"Python, {rows:,}"] = time.perf_counter() - start
    print_table(list(table.values()))


if __name__ == "__main__":
    main()
