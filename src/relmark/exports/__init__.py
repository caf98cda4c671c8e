"""Labels in the formats that other tools read. Each module here writes one."""

import os
from importlib import import_module
from pathlib import Path
from typing import Any

from relmark.engine.errors import InputError, Location, suggest
from relmark.engine.files.disk import atomic, refuse_overwriting, write_text

FORMATS = ("opennre", "tacred", "semeval", "csv", "parquet", "triples", "labelstudio")


def export(labels: Any, format: str, out: Path, *, kb: Any = None, null: str | None = None) -> list[Path]:
    """Write labels, from paths or a table, to `out`. Return the files written, as some formats have two.

    `kb` tells `triples` which facts are new. `null` names the null label, if it is none of the usual ones.
    """
    from relmark.exports.labels import Job, read_labels

    if format not in FORMATS:
        raise InputError(f'there is no export format "{format}"', hint=suggest(format, FORMATS))
    out, inputs = Path(out), _files(labels) + _files(kb)
    if out.is_dir():
        raise InputError("is a folder", Location(str(out)), "Name a file to write.")
    refuse_overwriting(out, inputs)
    job = Job(read_labels(labels, null), out, kb)
    with atomic(out) as scratch:
        with scratch.open("wb") as stream:
            import_module(f"{__name__}.{format}").write(job, stream)
        companions = job.companions if scratch != out else {}  # a pipe has no "beside"
        for path, text in companions.items():
            refuse_overwriting(path, inputs)
            write_text(path, text)
    return [out, *companions]


def _files(source: Any) -> list[Path]:
    if isinstance(source, str | os.PathLike):
        return [Path(source), *Path(source).rglob("*")]
    if isinstance(source, list | tuple):
        return [file for item in source if isinstance(item, os.PathLike) for file in _files(item)]
    return []
