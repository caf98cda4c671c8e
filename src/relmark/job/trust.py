"""Which Python files the user has allowed a `relmark.toml` to run.

The record lies in the user's own settings folder, where no project can put one.
"""

import hashlib
from collections.abc import Callable, Iterable
from pathlib import Path

from relmark.engine.errors import InputError, Location
from relmark.engine.files.disk import write_text


def require_trust(files: Iterable[Path], consent: Callable[[Path], bool] | None) -> None:
    for file in files:
        if not (mark := _mark(file)).exists():
            if not (consent and consent(file)):
                hint = f"Read it. To let it run from now on, add --trust; for this once, --predicates {file}"
                cause = "relmark.toml would run this Python file, which is new to you or has changed"
                raise InputError(cause, Location(str(file)), hint)
            write_text(mark, f"{file.resolve()}\n")


def _mark(file: Path) -> Path:
    """For this content in this place: elsewhere, the same code could read other files."""
    import platformdirs

    try:
        digest = hashlib.sha256(bytes(file.resolve()) + b"\0" + file.read_bytes()).hexdigest()
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror}", Location(str(file))) from None
    return platformdirs.user_config_path("relmark") / "trusted" / digest
