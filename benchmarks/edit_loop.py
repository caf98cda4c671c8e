"""The rule author's loop: from saving one changed rule to new weights, labels and the diff.

With models, a few `--distinct` candidates many times over keep their first pass short.
"""

import json
import random
import statistics
import subprocess
import tempfile
import time
from collections import Counter
from functools import partial
from itertools import cycle
from pathlib import Path

from harness import arguments, print_table, relmark_command, timed, write_rows
from synthetic import write_job


def keyword_rules(rows, relations, count):
    words = Counter(
        word for row in rows[:5000] for word in row["text"].split() if word.isalpha() and word.islower()
    )
    rng = random.Random(0)
    return [
        f'/// rule_{i}\n2 Match(c, "HEAD *8 {word} *8 TAIL") => Label(c, "{rng.choice(relations)}")\n'
        for i, (word, _) in enumerate(words.most_common(count + 20)[20:])
    ]


def main():
    args = arguments(
        __doc__,
        rows=100_000,
        rules=200,
        edits=5,
        parser="none",
        neural="no",
        folder="",
        release="",
        distinct=100_000,
    )
    command = partial(relmark_command, release=args.release)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(args.folder or scratch)
        distinct = min(args.distinct, args.rows)
        rows = write_job(args.data, folder, distinct, distinct // 2, raw=False)
        write_rows(
            folder / "corpus.jsonl", (row | {"id": str(n)} for n, row in zip(range(args.rows), cycle(rows)))
        )
        relations = sorted({line.split("\t")[1] for line in (folder / "kb.tsv").read_text().splitlines()[1:]})
        rules = keyword_rules(rows, relations, args.rules + 2 * args.edits)
        rules, spare = rules[: args.rules], rules[args.rules :]

        def save(changed=None):
            rules[0] = changed or rules[0]
            (folder / "mine.mln").write_text("".join(rules))

        save()
        (folder / "relmark.toml").write_text(
            'corpus = "corpus.jsonl"\nkb = "kb.tsv"\nlabels = "verdicts.jsonl"\n'
            f'rules = ["default", "mine.mln"]\n'
            f'parser = "{args.parser}"\nneural = {json.dumps(args.neural == "yes")}\ncache = "cache"\n'
        )
        results = {
            "first run, cold cache": [timed(command("label"), folder).seconds],
            "label --diff": [],
        }
        for _ in range(args.edits):
            save(spare.pop())
            results["label --diff"].append(timed(command("label", "--diff"), folder).seconds)

        with subprocess.Popen(
            command("watch", "--json"), cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
        ) as watcher:
            watcher.stdout.readline()
            results["under watch"] = []
            for _ in range(args.edits):
                start = time.perf_counter()
                save(spare.pop())
                assert "gained" in json.loads(watcher.stdout.readline())
                results["under watch"].append(time.perf_counter() - start)
            watcher.terminate()
        for words in (["explain", str(args.rows // 2)], ["--help"]):
            results[words[0]] = [timed(command(*words), folder).seconds for _ in range(args.edits)]
    print_table(
        [{"step": k, "median seconds": statistics.median(v), "slowest": max(v)} for k, v in results.items()]
    )


if __name__ == "__main__":
    main()
