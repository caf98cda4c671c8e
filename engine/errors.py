"""The one exception for "the input is at fault", and the places that it points at."""

from collections.abc import Iterable
from dataclasses import dataclass
from difflib import get_close_matches


@dataclass(frozen=True, slots=True)
class Location:
    """A place in a user's file. Lines and columns count from 1; 0 means "not known"."""

    file: str
    line: int = 0
    column: int = 0
    source_line: str = ""

    def __str__(self) -> str:
        return ":".join(str(part) for part in (self.file, self.line, self.column) if part)


class InputError(Exception):
    """A fault that the user can mend: its cause, where it is, and what to try."""

    def __init__(self, cause: str, location: Location | None = None, hint: str = "") -> None:
        super().__init__(cause, location, hint)
        self.cause, self.location, self.hint = cause, location, hint

    @property
    def faults(self) -> list[InputError]:
        return [self]

    def __str__(self) -> str:
        where = self.location
        lines = [f"{where}: {self.cause}" if where else self.cause]
        if where and where.source_line:
            start = max(0, where.column - 80)
            lines.append("    " + where.source_line[start : start + 160].replace("\t", " "))
            if where.column:
                lines.append("    " + "^".rjust(where.column - start))
        if self.hint:
            lines.append(f"  {self.hint}")
        return "\n".join(lines)


class InputErrors(InputError):
    """Several faults at once, so that one run shows them all."""

    def __init__(self, errors: Iterable[InputError]) -> None:
        self._faults = [fault for error in errors for fault in error.faults]
        first = self._faults[0]
        super().__init__(first.cause, first.location, first.hint)
        self.args = (self._faults,)

    @property
    def faults(self) -> list[InputError]:
        return self._faults

    def __str__(self) -> str:
        return "\n".join(map(str, self._faults))


def suggest(word: str, choices: Iterable[str]) -> str:
    """A hint that names the nearest valid choice or, failing that, the first few."""
    names = sorted(choices)
    by_case = {name.lower(): name for name in names}
    endings = {name.lower().rsplit("/", 1)[-1]: name for name in names}
    for spellings in (by_case, endings):
        if nearest := get_close_matches(word[:200].lower(), spellings, n=1):
            return f"Did you mean {spellings[nearest[0]]}?"
    return f"Choose from: {', '.join(names[:12])}{', ...' * (len(names) > 12)}" if names else ""
