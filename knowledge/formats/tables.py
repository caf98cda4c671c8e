"""The one reader of tables, as people and spreadsheets save them."""

import csv
import re
from collections import Counter, deque
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain, islice
from typing import Any

from relmark.engine.errors import InputError, Location
from relmark.knowledge.formats.json_rows import FENCE, is_json, json_rows
from relmark.knowledge.formats.sources import File, Frame
from relmark.knowledge.formats.values import join_list
from relmark.knowledge.readers import LIMITS

Cells = tuple[int, list[str] | InputError, str]
"""A row's line, its cells or its fault, and its text."""

_DELIMITERS = "\t,;|"
_FORMULA = re.compile(r"'*\s*[=+\-@\t\r]")


@dataclass
class Table:
    """`header` is as the file spells it, and empty if there is none. `notes` are the lines above it."""

    place: Location
    header: list[str]
    rows: Iterator[Cells]
    notes: list[tuple[int, str]] = field(default_factory=list)

    @cached_property
    def columns(self) -> list[str]:
        return [column_name(cell) for cell in self.header]


def column_name(cell: str) -> str:
    """One spelling for `Head Type`, `head-type`, `headType` and `HEAD_TYPE`."""
    return "_".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", cell).lower()))


def guard(cell: str) -> str:
    """Text that a spreadsheet will not run as a formula. Reading an export takes the guard off again."""
    return "'" + cell if _FORMULA.match(cell) else cell


def read_table(
    source: File | Frame, is_header: Callable[[list[str]], bool], verbatim: Collection[str] = ()
) -> Table:
    """Find the header, which `is_header` knows by its column names, and stream the rows below it.

    Rows are as wide as the header. Cells are trimmed, except in the `verbatim` columns, which offsets
    count into.
    """
    if isinstance(source, Frame) or is_json(source):
        return _of_values(source)
    top = source.head_lines
    delimiters = _DELIMITERS
    if top and (stated := re.fullmatch(r'"?sep=(.)"?\W*', top[0], re.I)) and stated[1] not in '"\0':
        delimiters, top = stated[1], ["", *top[1:]]
    filled = [(number, line) for number, line in enumerate(top, 1) if line.strip(delimiters + ' "')]
    data = [(number, line) for number, line in filled if not line.lstrip('" ').startswith(("#", "```"))]
    number, delimiter, header = _find_header(data, filled, delimiters, is_header)
    if not header:
        delimiter = _likeliest([line for _, line in data[:200]], delimiters)
        # A row of data may start with "#", but a comment has no further cells.
        rows = (n for n, line in filled if (n, line) in data[:1] or (line[1:2] != " " and delimiter in line))
        number = next(rows, len(top) + 1) - 1
    notes = [(n, line.strip(delimiter + ' "')) for n, line in filled if n < number + (not header)]
    table = Table(Location(source.name, number + (not header)), header, iter(()), notes)
    heading = top[number - 1] if header else ""
    padded = f"{delimiter} " in heading or f" {delimiter}" in heading
    kept = [] if padded else [at for at, column in enumerate(table.columns) if column in verbatim]
    splitter = _Splitter(delimiter, len(header), kept, quotes_all=heading.startswith('"'))
    table.rows = splitter.rows(islice(enumerate(source.lines(), 1), number, None), header)
    if "probability" in table.columns:
        table.rows = ((line, _unguarded(cells), raw) for line, cells, raw in table.rows)
    return table


def _find_header(
    data: list[tuple[int, str]],
    filled: list[tuple[int, str]],
    delimiters: str,
    is_header: Callable[[list[str]], bool],
) -> tuple[int, str, list[str]]:
    """The widest of the first rows that names the columns. Titles above it are narrower than it is."""
    commented = [(n, line) for n, line in filled[:1] if re.match(r"#\s?\w+[\t,;]\S", line)]
    best: tuple[int, str, list[str]] = (0, "", [])
    for delimiter in delimiters:
        widest = 0
        for number, line in commented + data[: LIMITS["rows_above_header"] + 1]:
            cells = [cell.strip() for cell in _loosely(line, delimiter)]
            width = sum(map(bool, cells))
            fits = width > sum(map(bool, best[2])) and (width > widest or width == 1 == widest)
            if fits and is_header([column_name(cell) for cell in cells]):
                best = number, delimiter, cells
            widest = max(widest, width)
    if len(best[2]) == 1 and len(delimiters) > 1:
        return best[0], "\t", best[2]
    return best


def _likeliest(lines: list[str], delimiters: str) -> str:
    """The delimiter that cuts the most lines into the same number of cells. Tabs are never chance."""

    def regularity(delimiter: str) -> float:
        widths = Counter(len(_loosely(line, delimiter)) for line in lines if delimiter in line)
        return 1.5 * widths.total() if delimiter == "\t" else max(widths.values(), default=0)

    return max(delimiters, key=regularity)


def _loosely(line: str, delimiter: str) -> list[str]:
    try:
        return next(csv.reader([line], delimiter=delimiter, skipinitialspace=delimiter != " "), [])
    except csv.Error:
        return line.split(delimiter)


def _unguarded(cells: list[str] | InputError) -> list[str] | InputError:
    if isinstance(cells, InputError):
        return cells
    return [cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell for cell in cells]


@dataclass
class _Splitter:
    """Cuts lines into cells. A stray quote spoils at most its own line, never the rows after it."""

    delimiter: str
    width: int
    verbatim: list[int]
    quotes_all: bool

    def rows(self, lines: Iterator[tuple[int, str]], header: list[str]) -> Iterator[Cells]:
        delimiter, width, verbatim = self.delimiter, self.width, self.verbatim
        put_back: deque[tuple[int, str]] = deque()
        while item := put_back.popleft() if put_back else next(lines, None):
            number, raw = item
            if '"' in raw:
                cut, raw = self._quoted(raw, put_back, lines)
                if cut is None:
                    hint = f'Close it within {csv.field_size_limit():,} characters. Write "" for a quote.'
                    yield number, InputError("a quoted cell does not end where it should", hint=hint), raw
                    continue
            else:
                cut = raw.rstrip("\r\n").split(delimiter)
            cells = [*map(str.strip, cut)]
            if not any(cells) or cells == header:
                continue
            if raw[0] in "#`" and (
                FENCE.fullmatch(raw) or (raw[1:2] == " " and raw[0] == "#" and not verbatim)
            ):
                continue
            if width and len(cells) != width:
                if any(cells[width:]):
                    cause = f"this row has {len(cells)} cells, but the header has {width}"
                    yield number, InputError(cause, hint=f"Quote any cell that holds {delimiter!r}."), raw
                    continue
                cells = (cells + [""] * width)[:width]
            for at in verbatim:
                if at < len(cut):
                    cells[at] = cut[at]
            yield number, cells, raw

    def _quoted(
        self, line: str, put_back: deque[tuple[int, str]], lines: Iterator[tuple[int, str]]
    ) -> tuple[list[str] | None, str]:
        taken: list[tuple[int, str]] = []

        def following() -> Iterator[str]:
            while item := put_back.popleft() if put_back else next(lines, None):
                taken.append(item)
                yield item[1]

        pad = not self.verbatim and self.delimiter != " "
        reader = csv.reader(
            chain([line], following()), delimiter=self.delimiter, skipinitialspace=pad, strict=True
        )
        try:
            cells = next(reader)
        except csv.Error:
            cells = None
        plain = line.rstrip("\r\n").split(self.delimiter)
        if self.delimiter == "\t":  # most TSV files do not quote, and their quotes are part of the text
            is_whole = len(plain) == (self.width or len(plain)) > 1
            two_rows = is_whole and taken and taken[-1][1].count("\t") == len(plain) - 1
            if cells is None or two_rows or len(cells) < len(plain) == self.width:
                put_back.extendleft(reversed(taken))
                return plain, line
            for at in self.verbatim if len(cells) == len(plain) and not self.quotes_all else ():
                if at < len(cells) and plain[at] == f'"{cells[at]}"' and "," not in cells[at]:
                    cells[at] = plain[at]  # nothing in it called for quoting
        if cells is None:
            put_back.extendleft(reversed(taken))
            mark = re.escape(self.delimiter)
            spaced = re.fullmatch(rf'(?:(?: *+"(?:[^"]|"")*+" *+|[^"{mark}]*+)(?:{mark}|\s*+\Z))*+', line)
            return _loosely(line, self.delimiter) if spaced else None, line
        return cells, line + "".join(text for _, text in taken)


def _of_values(source: File | Frame) -> Table:
    """Objects are rows with a header, and lists are rows without one."""
    rows = json_rows(source)
    first = list(islice(rows, 1000))
    header = list(dict.fromkeys(key for _, row, _ in first if isinstance(row, dict) for key in row))
    if header == [str(at) for at in range(len(header))]:  # a data frame whose columns have no names
        keys, header = header, []
    else:
        keys = header

    def cells(row: Any) -> list[str] | InputError:
        if isinstance(row, InputError):
            return row
        if isinstance(row, dict):
            return [_cell(row.get(key)) for key in keys]
        if not header:
            return [_cell(value) for value in (row if isinstance(row, list) else [row])]
        return InputError("this row is not an object with named columns")

    table_rows = ((place.line, cells(row), raw) for place, row, raw in chain(first, rows))
    return Table(Location(source.name), header, table_rows)


def _cell(value: Any) -> str:
    if isinstance(value, list):
        return join_list(tuple(map(_cell, value)))
    return "" if value is None else str(value).strip()


def find_columns(table: Table, synonyms: Mapping[str, tuple[str, ...]]) -> dict[str, int]:
    """The position of each role, under the first of its names that the header has."""
    columns, found = table.columns, {}
    for role, names in synonyms.items():
        if name := next((name for name in names if name in columns), None):
            if columns.count(name) > 1:
                raise InputError(f"two columns are named {name}", table.place, "Rename or remove one.")
            found[role] = columns.index(name)
    return found
