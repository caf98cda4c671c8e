"""A million raw sentences against a million facts, with no parser and no neural layer."""

import json
import tempfile
from pathlib import Path

from harness import arguments, print_table, relmark_command, timed
from synthetic import write_job


def main():
    args = arguments(__doc__, rows=[100_000, 1_000_000], facts=1_000_000, folder="")
    results = []
    with tempfile.TemporaryDirectory() as scratch:
        for rows in args.rows:
            folder = Path(args.folder or scratch) / str(rows)
            write_job(args.data, folder, rows, args.facts, raw=True)
            flags = [
                "--kb",
                "kb.tsv",
                "--out",
                "labels.jsonl",
                "--parser",
                "none",
                "--no-neural",
                "--cache",
                "cache",
                "--json",
            ]
            run = timed(relmark_command("label", "corpus.txt", *flags), folder)
            report = timed(relmark_command("report"), folder)
            results.append(
                {
                    "sentences": rows,
                    "candidates": json.loads(run.output)["candidates"],
                    "seconds": run.seconds,
                }
                | {
                    "CPU seconds": run.cpu_seconds,
                    "megabytes": run.megabytes,
                    "report seconds": report.seconds,
                }
                | {"report megabytes": (folder / "report.html").stat().st_size / 1e6}
            )
    print_table(results)


if __name__ == "__main__":
    main()
