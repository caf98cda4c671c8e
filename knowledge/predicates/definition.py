"""What a predicate is, and how a typed Python function becomes one."""

import inspect
from bisect import bisect_right
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NewType, get_args, get_origin, get_type_hints, overload

from relmark.engine.errors import InputError, Location

if TYPE_CHECKING:
    from relmark.knowledge.predicates.context import Context

Rel = NewType("Rel", str)
Word = NewType("Word", str)
Type = NewType("Type", str)
Arc = NewType("Arc", str)
Arcs = NewType("Arcs", str)
Size = NewType("Size", str)

SIZES = ("0", "1", "2", "3", "4", "5-7", "8-12", "13-20", "21+")
_RANGE_STARTS = (1, 2, 3, 4, 5, 8, 13, 21)

Function = Callable[["Context"], Any]


@dataclass(frozen=True)
class Predicate:
    """`function` gives one candidate's atoms. Without one, the atoms come from a whole shard at once."""

    name: str
    types: tuple[str, ...]
    description: str
    needs_parse: bool = False
    real_valued: bool = False
    function: Function | None = None

    def __str__(self) -> str:
        return f"{self.name}({', '.join(self.types)})"


@overload
def predicate(function: Function, /) -> Predicate: ...
@overload
def predicate(*, needs_parse: bool) -> Callable[[Function], Predicate]: ...
def predicate(function: Function | None = None, /, *, needs_parse: bool = False) -> Any:
    """Make `in_quotes(c)` the predicate `InQuotes(cand)`. The return type gives its other argument.

    `bool`: none. `float`: none, and real-valued. `Iterable[str]`: one, true of each string returned.
    `Mapping[str, float]`: one, and real-valued. Write `Rel` for `str` where the strings are relations.
    """

    def define(function: Function) -> Predicate:
        returns = get_type_hints(function).get("return")
        container, arguments = get_origin(returns), get_args(returns)
        types: tuple[str, ...] = ("cand",)
        if returns not in (bool, float):
            inner = arguments[0] if arguments else None
            is_text = getattr(inner, "__supertype__", inner) is str
            if not (inner and is_text and isinstance(container, type) and issubclass(container, Iterable)):
                code = function.__code__
                raise InputError(
                    f"the predicate {function.__name__} needs a return type",
                    Location(code.co_filename, code.co_firstlineno),
                    "Use bool, float, Iterable[str] or Mapping[str, float].",
                )
            types += ("word" if inner is str else inner.__name__.lower(),)
        return Predicate(
            "".join(part[:1].upper() + part[1:] for part in function.__name__.split("_")),
            types,
            " ".join((inspect.getdoc(function) or "").split()),
            needs_parse,
            returns is float or (isinstance(container, type) and issubclass(container, Mapping)),
            function,
        )

    return define(function) if function else define


def size(count: int) -> Size:
    """Counts in ranges, so that a template learns a few weights instead of one for each number."""
    return Size(SIZES[bisect_right(_RANGE_STARTS, count)])
