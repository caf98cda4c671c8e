"""A project: a folder whose `relmark.toml` holds the inputs, so that commands need no flags."""

import json
import os
import re
import tomllib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

from relmark.engine.errors import InputError, InputErrors, Location, suggest
from relmark.engine.files.disk import read_text
from relmark.job.inputs import Inputs
from relmark.job.trust import require_trust

FILE = "relmark.toml"
VERSION = 1
_OUT = {"kind": "path", "help": "Where `label` writes, and where `explain`, `diff` and `report` look."}
_SETTINGS: dict[str, Mapping[str, Any]] = {s.name: s.metadata for s in fields(Inputs)} | {"out": _OUT}
_WORDS = {bool: "true or false", int: "a whole number", float: "a number", str: "text in quotes"}


@dataclass(frozen=True)
class Project:
    """The settings of a `relmark.toml`, and `out`, where its labels are written."""

    settings: dict[str, Any] = field(default_factory=dict)
    out: Path = Path("labels.jsonl")

    @classmethod
    def find(cls, folder: str | Path = ".") -> Project:
        """The project in this folder, or an empty one. Parents are not searched: the file can name code."""
        path = Path(folder) / FILE
        if not path.exists():
            return cls(out=Path(folder) / cls.out)
        settings = _read(path)
        return cls(settings, settings.pop("out", Path(folder) / cls.out))

    def inputs(self, *, consent: Callable[[Path], bool] | None = None, **overrides: Any) -> Inputs:
        """The project's settings as a job's inputs.

        Args:
            consent: asked whether a Python file that the project names may run, unless it has been allowed
                before and is unchanged. A yes is remembered. Without one, such a file is an error.
            overrides: fields of `Inputs` that replace the project's.
        """
        if "predicates" not in overrides:
            require_trust(self.settings.get("predicates", ()), consent)
        return Inputs(**(self.settings | overrides))


def _read(path: Path) -> dict[str, Any]:
    text = read_text(path)
    lines = text.split("\n")

    def at(line: int, column: int = 1) -> Location:
        return Location(str(path), line, column, lines[line - 1].rstrip() if 0 < line <= len(lines) else "")

    try:
        written = tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        cause, _, place = str(error).partition(" (at ")
        hint = (
            "Write `name = \"value\"` with straight quotes, and Windows paths with / or in 'single quotes'."
        )
        raise InputError(cause, at(*[int(n) for n in re.findall(r"\d+", place)] or [0]), hint) from None
    settings, faults = {}, []
    for key, value in written.items():
        name = key.lower().replace("-", "_")
        line = next((n for n, line in enumerate(lines, 1) if line.lstrip(' \t["').startswith(key)), 0)
        try:
            if name != "version":
                settings[name] = _checked(name, value, path.parent)
            elif value != VERSION:
                raise InputError(f"the file has version {value}; this release reads {VERSION}")
        except InputError as error:
            faults.append(InputError(error.cause, at(line), error.hint))
    if faults:
        raise InputErrors(faults)
    return settings


def _checked(name: str, value: Any, folder: Path) -> Any:
    if name not in _SETTINGS:
        raise InputError(f"there is no setting {name}", hint=suggest(name, _SETTINGS))
    kind = _SETTINGS[name]["kind"]
    if kind == "paths":
        paths = [_checked("out", item, folder) for item in (value if isinstance(value, list) else [value])]
        # What is no file may be the name of a shipped pack.
        return [p.name if name == "rules" and p.parent == folder and not p.exists() else p for p in paths]
    if isinstance(kind, tuple):
        if value not in kind:
            raise InputError(f"{name} cannot be {value!r}", hint=suggest(str(value), kind))
        return value
    wanted = str if kind == "path" else kind
    if type(value) is not wanted and (type(value), wanted) != (int, float):
        raise InputError(f"expected {_WORDS[wanted]}, not {value!r}")
    if "\0" in str(value):
        raise InputError(f"{name} holds a null character")
    return folder / os.path.expanduser(value) if kind == "path" else value  # noqa: PTH111


def project_text(settings: Mapping[str, Any]) -> str:
    """Every setting with its explanation. One that is not given stands as a comment."""
    blocks = [f"# Paths are relative to this file. Flags override it.\nversion = {VERSION}\n"]
    for name, about in _SETTINGS.items():
        blank = [] if about["kind"] == "paths" else ""
        value = settings.get(name, getattr(Inputs, name, None))
        line = f"{name} = {json.dumps(blank if value is None else value, default=str, ensure_ascii=False)}"
        choices = f" One of: {', '.join(about['kind'])}." if isinstance(about["kind"], tuple) else ""
        blocks.append(f"# {about['help']}{choices}\n{'# ' * (name not in settings)}{line}\n")
    return "\n".join(blocks)
