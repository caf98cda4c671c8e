"""Labels in the formats that other tools read. Each module here writes one."""

import os
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import Any

from relmark.engine.errors import InputError, Location, suggest
from relmark.engine.files.disk import atomic, write_text
from relmark.job.outputs import guard

FORMATS = ("opennre", "tacred", "semeval", "csv", "parquet", "triples", "labelstudio")


def export(labels: Any, format: str, out: Path, *, kb: Any = None, null: str | None = None) -> list[Path]:
    """Write labels in another tool's format.

    Args:
        labels: the output of a run, or other labelled data, as paths or a table.
        format: one of `relmark.exports.FORMATS`.
        out: the file to write. No input of the run or file of a project is replaced.
        kb: a knowledge base, which tells `triples` which facts are new.
        null: the null label, if it is none of the usual ones.

    Returns:
        The files that were written, since some formats have two.
    """
    from relmark.exports.labels import Export, read_labels
    from relmark.runs.record import Run, record_file

    if format not in FORMATS:
        raise InputError(f'there is no export format "{format}"', hint=suggest(format, FORMATS))
    out, inputs = Path(out), _files(labels) + _files(kb)
    if out.is_dir():
        raise InputError("is a folder", Location(str(out)), "Name a file to write.")
    for source in _files(labels):
        if record_file(source).exists():
            with suppress(InputError):  # a damaged record is no reason to keep the labels in
                inputs += Run.of(source).files
    guard(out, inputs)
    job = Export(read_labels(labels, null), out, kb)
    with atomic(out) as scratch:
        with scratch.open("wb") as stream:
            import_module(f"{__name__}.{format}").write(job, stream)
        companions = job.companions if scratch != out else {}  # a pipe has no "beside"
        for path in companions:
            guard(path, inputs)
        for path, text in companions.items():
            write_text(path, text)
    return [out, *companions]


def _files(source: Any) -> list[Path]:
    if isinstance(source, str | os.PathLike):
        return [Path(source), *Path(source).rglob("*")]
    if isinstance(source, list | tuple):
        return [file for item in source if isinstance(item, os.PathLike) for file in _files(item)]
    return []
