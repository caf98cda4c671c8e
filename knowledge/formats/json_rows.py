"""Rows of JSON, one at a time: from JSON lines, from one large document, or from values in memory."""

import json
import re
from collections.abc import Iterator
from typing import Any

import orjson

from relmark.engine.errors import InputError, Location
from relmark.knowledge.formats.sources import File, Frame, Row
from relmark.knowledge.readers import LIMITS

FENCE = re.compile(r"```\w*\s*")  # around data that was pasted from a chat or a README

_OPENING = re.compile(r"""\s*(\[\s*(\{|\[|"[^\n]*"\s*[,\]]|\]\s*\Z)|\{\s*["'}])""")
_LOOKAHEAD = 16  # this near the end of the buffer, a number, a word or an escape may have been cut
_SPACE = re.compile(r"[ \t\r\n]*")


def is_json(file: File) -> bool:
    if file.suffix in (".json", ".jsonl", ".ndjson") or _OPENING.match(file.head):
        return True
    lines = [line for line in file.head_lines[:10] if line.strip() and not FENCE.fullmatch(line)]
    return 2 * sum(line.startswith('{"') for line in lines) >= max(len(lines), 1)


def json_rows(source: File | Frame) -> Iterator[Row]:
    """The items of an array, or one value after another."""
    if isinstance(source, Frame):
        return _copies(source)
    if re.match(r"\s*(\[|\{[^\n]*(?<![}\s])[ \r]*\n\s+\")", source.head):
        return _Document(source).rows()
    return _lines(source)


def json_members(file: File) -> Iterator[Row]:
    """The (key, value) pairs of one object, with a pair for each item where the value is an array."""
    return _Document(file).members()


def _lines(file: File) -> Iterator[Row]:
    name = file.name
    for number, line in enumerate(file.lines(), 1):
        if line[:1] == "{" or (line.strip() and not FENCE.fullmatch(line)):
            yield Location(name, number), _parse(line), line


def _parse(text: str) -> Any:
    try:
        value = orjson.loads(text)
    except orjson.JSONDecodeError as error:
        hint = "JSON has double quotes, and null for NaN or None. JSON lines have one object on each line."
        return InputError(f"this is not JSON: {error.msg} at character {error.pos + 1}", hint=hint)
    limit = LIMITS["json_depth"]
    if len(text) > 2 * limit and text.count("[") + text.count("{") > limit and _deeper(value, limit):
        return InputError(f"a row may nest at most {limit} levels deep")
    return value


def _deeper(value: Any, limit: int) -> bool:
    items = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return limit < 0 or any(_deeper(item, limit - 1) for item in items)


def _copies(frame: Frame) -> Iterator[Row]:
    """Going through JSON leaves the caller's rows alone, and makes NaN, arrays and dates plain values."""
    for number, value in enumerate(frame.values, 1):
        place = Location(frame.name, number)
        try:
            text = orjson.dumps(value, _plain, orjson.OPT_NON_STR_KEYS).decode()
        except orjson.JSONEncodeError as error:
            yield place, InputError(f"this row cannot be kept as JSON: {error}"), ""
        else:
            yield place, _parse(text), text


def _plain(value: Any) -> Any:
    if isinstance(value, bytes):
        return value.decode()
    if isinstance(value, tuple):
        return list(value)
    return value.tolist() if hasattr(value, "tolist") else str(value)


class _Document:
    """Walks the outer brackets of a document, so that only one row is in memory and each has its line."""

    def __init__(self, file: File) -> None:
        self.name, self.chunks = file.name, file.chunks()
        self.buffer, self.at = "", 0
        self.line = self.column = 1
        self.decoder = json.JSONDecoder(parse_int=len, parse_float=len)  # it only finds where a row ends

    def rows(self) -> Iterator[Row]:
        while opening := self._peek():
            if opening == "[":
                yield from (self._value() for _ in self._items("[]"))
            else:
                yield self._value()

    def members(self) -> Iterator[Row]:
        for _ in self._items("{}"):
            place, key, _ = self._value()
            if not isinstance(key, str):
                raise InputError("this is not JSON: a key must be a string", place)
            self._expect(":")
            for _ in self._items("[]") if self._peek() == "[" else [None]:
                place, value, raw = self._value()
                yield place, value if isinstance(value, InputError) else (key, value), raw
        if self._peek():
            raise InputError("this is not JSON: more follows the closing bracket", self._place())

    def _items(self, brackets: str) -> Iterator[None]:
        self._expect(brackets[0])
        while self._peek() != brackets[1]:
            yield
            if self._peek() != brackets[1]:
                self._expect(",")
        self._expect(brackets[1])

    def _value(self) -> Row:
        self._peek()
        while True:
            try:
                end = self.decoder.raw_decode(self.buffer, self.at)[1]
                if end < len(self.buffer) - _LOOKAHEAD or not self._fill():
                    break
            except json.JSONDecodeError as error:
                near_end = error.pos > len(self.buffer) - _LOOKAHEAD or error.msg.startswith("Unterminated")
                if not (near_end and self._fill()):
                    self._advance(error.pos)
                    raise InputError(f"this is not JSON: {error.msg.lower()}", self._place()) from None
            except RecursionError:
                cause = f"a row may nest at most {LIMITS['json_depth']} levels deep"
                raise InputError(cause, self._place()) from None
        place, raw = self._place(), self.buffer[self.at : end]
        self._advance(end)
        return place, _parse(raw), raw

    def _expect(self, mark: str) -> None:
        found = self._peek()
        if found != mark:
            cause = f'this is not JSON: expected "{mark}"' if found else "the JSON is cut short"
            raise InputError(cause, self._place())
        self._advance(self.at + 1)

    def _peek(self) -> str:
        while True:
            space = _SPACE.match(self.buffer, self.at)
            assert space
            self._advance(space.end())
            if self.at < len(self.buffer) or not self._fill():
                return self.buffer[self.at : self.at + 1]

    def _fill(self) -> bool:
        """Double the unread text, so that a long row is scanned only a few times."""
        unread = len(self.buffer) - self.at
        if unread > LIMITS["line"]:
            raise InputError(f"a row may have at most {LIMITS['line']:,} characters", self._place())
        pieces, size = [], 0
        while size <= unread and (chunk := next(self.chunks, "")):
            pieces.append(chunk)
            size += len(chunk)
        if pieces:
            self.buffer, self.at = self.buffer[self.at :] + "".join(pieces), 0
        return bool(pieces)

    def _advance(self, end: int) -> None:
        if breaks := self.buffer.count("\n", self.at, end):
            self.line += breaks
            self.column = end - self.buffer.rfind("\n", self.at, end)
        else:
            self.column += end - self.at
        self.at = end

    def _place(self) -> Location:
        return Location(self.name, self.line, self.column)
