"""Where rule files are: the shipped packs by name, and the user's by path."""

from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path

from relmark.engine.errors import InputError, Location, suggest

FOLDER = Path(str(files("relmark.rules")))
DEFAULT = ("matches", "lfl", "lexical", "paths", "nyt")


def pack(name: str) -> Path:
    return FOLDER / f"{name}.mln"


def rule_files(sources: Sequence[str | Path] | str | Path) -> list[Path]:
    shipped = {path.stem: [path] for path in FOLDER.glob("*.mln")} | {"default": list(map(pack, DEFAULT))}
    found: list[Path] = []
    for source in [sources] if isinstance(sources, str | Path) else sources:
        path = Path(source)
        if str(source) in shipped and not path.is_file():
            found += shipped[str(source)]
        elif path.is_dir():
            inside = sorted(file for file in path.rglob("*.mln") if not file.name.startswith("."))
            if not inside:
                raise InputError("this folder has no .mln file", Location(str(path)))
            found += inside
        elif path.exists():
            found.append(path)
        else:
            raise InputError("no such rule file or pack", Location(str(path)), suggest(str(source), shipped))
    return list(dict.fromkeys(found))
