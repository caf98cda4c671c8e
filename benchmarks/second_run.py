"""nyt-raw with spaCy and no neural layer: the first run, its share of parsing, and the second run."""

import tempfile
import time
from unittest import mock

from harness import arguments, print_table, relmark_command, timed

import relmark
from relmark.knowledge.entities import documents


def share_of_parsing(corpus, kb, folder):
    spent, parse = [], documents.cached_parses

    def timed_parse(*arguments):
        start = time.perf_counter()
        parses = parse(*arguments)
        spent.append(time.perf_counter() - start)
        return parses

    start = time.perf_counter()
    with mock.patch.object(documents, "cached_parses", timed_parse):
        relmark.label(relmark.Inputs(corpus, kb=kb, parser="spacy", neural=False, cache=folder))
    return sum(spent) / (time.perf_counter() - start)


def main():
    data = arguments(__doc__).data / "nyt-raw"
    corpus, kb = data / "corpus.txt", data / "kb.tsv"
    command = relmark_command(
        "label", corpus, "--kb", kb, "--parser", "spacy", "--no-neural", "--cache", "cache"
    )
    with tempfile.TemporaryDirectory() as folder:
        runs = {name: timed(command, folder) for name in ("first", "second")}
        share = share_of_parsing(corpus, kb, f"{folder}/other-cache")
    print_table(
        [{"run": name, "seconds": run.seconds, "megabytes": run.megabytes} for name, run in runs.items()]
    )
    print(f"Parsing takes {share:.0%} of a first run.")


if __name__ == "__main__":
    main()
