"""Files of answers: a JSON line for each, on disk before the next question."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import orjson

from relmark.engine.errors import InputError, Location
from relmark.engine.files.disk import read_text, write_text


def read_rows[T](path: str | Path | None, convert: Callable[[Any], T], kind: str, hint: str) -> Iterator[T]:
    """A missing file has none. `convert` refuses a row of the wrong shape as indexing it would."""
    lines = read_text(Path(path)).split("\n") if path and Path(path).exists() else ()
    for number, line in enumerate(lines, 1):
        try:
            if line.strip():
                yield convert(orjson.loads(line))
        except InputError as error:
            raise InputError(error.cause, Location(str(path), number)) from None
        except LookupError, TypeError, ValueError:
            raise InputError(f"this is not {kind}", Location(str(path), number), hint) from None


def append_rows(path: Path, rows: Iterable[Mapping[str, object]]) -> None:
    """The file is replaced whole, so that neither a kill nor a full disk can leave half a line."""
    before = read_text(path).rstrip() if path.exists() else ""
    write_text(path, "".join(f"{line}\n" for line in (before, *map(_line, rows))).lstrip())


def remove_rows(path: Path, rows: Sequence[Mapping[str, object]]) -> None:
    """Take back rows that were appended, and leave whatever has been added since."""
    lines = read_text(path).split("\n")[::-1]
    for row in rows:
        found = next((n for n, line in enumerate(lines) if line.strip() == _line(row)), None)
        if found is None:
            raise InputError("this answer has since been changed or removed", Location(str(path)))
        del lines[found]
    write_text(path, "\n".join(lines[::-1]))


def _line(row: Mapping[str, object]) -> str:
    return orjson.dumps(row).decode()
