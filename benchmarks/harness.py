"""What the benchmarks share: their arguments, the independent scorer, and timing of whole processes."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from relmark.cli.console import print_table

__all__ = ["arguments", "print_table", "read_rows", "relmark_command", "score", "timed", "write_rows"]


def arguments(description, **options):
    """The data folder, and an option for each keyword, with its value as the default."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help="the folder of data sets, with score.py beside it")
    for name, default in options.items():
        many = isinstance(default, list)
        kind = type(default[0] if many else default)
        parser.add_argument(
            f"--{name.replace('_', '-')}", default=default, type=kind, nargs="+" if many else None
        )
    parsed = parser.parse_args()
    parsed.data = parsed.data.resolve()
    return parsed


def read_rows(path):
    return [json.loads(line) for line in Path(path).read_text("utf-8").split("\n") if line.strip()]


def write_rows(path, rows):
    Path(path).write_text("".join(json.dumps(row) + "\n" for row in rows), "utf-8")
    return path


def score(data, predicted, gold, scorer="score.py"):
    """The scorer's figures for two lists of rows."""
    with tempfile.TemporaryDirectory() as folder:
        files = [write_rows(Path(folder) / name, rows) for name, rows in (("p", predicted), ("g", gold))]
        return json.loads(subprocess.check_output([sys.executable, data.parent / scorer, *files]))


@dataclass(frozen=True)
class Timing:
    seconds: float
    cpu_seconds: float
    megabytes: float
    output: str

    def figures(self):
        return {"seconds": self.seconds, "CPU seconds": self.cpu_seconds, "megabytes": self.megabytes}


def relmark_command(*words, release="", cores=0):
    """`release` is a checkout to run in place of the installed code."""
    settings = [f"PYTHONPATH={Path(release).resolve() / 'src'}"] * bool(release)
    settings += [f"OMP_NUM_THREADS={cores}"] * bool(cores)
    return ["env", *settings, sys.executable, "-m", "relmark", *map(str, words)]


def timed(command, cwd=None):
    """Run a whole process. Its peak memory is its own, or its largest child's."""
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        start = time.perf_counter()
        process = subprocess.Popen(command, stdout=output, stderr=errors, stdin=subprocess.DEVNULL, cwd=cwd)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        output.seek(0)
        errors.seek(0)
        if status:
            sys.exit(f"{' '.join(map(str, command))} failed:\n{errors.read()}")
        return Timing(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, output.read())
