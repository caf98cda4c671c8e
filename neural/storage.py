"""Splits a tree of dataclasses into JSON and named arrays, and builds it again from its annotations."""

import dataclasses
import types
import typing
from collections.abc import Mapping
from functools import cache
from typing import Any

import numpy as np

_ARRAY = "$array"


def flatten(value: Any, path: str, arrays: dict[str, np.ndarray]) -> Any:
    """The value as JSON, with each array moved into `arrays` and its name left in its place."""
    if isinstance(value, np.ndarray):
        arrays[path] = np.ascontiguousarray(value)
        return {_ARRAY: path}
    if names := _fields(value.__class__):
        value = {name: getattr(value, name) for name in names}
    if isinstance(value, dict):
        return {key: flatten(part, f"{path}.{key}", arrays) for key, part in value.items()}
    if isinstance(value, list | tuple):
        return [flatten(part, f"{path}.{place}", arrays) for place, part in enumerate(value)]
    return value


def rebuild(kind: Any, stored: Any, arrays: Mapping[str, np.ndarray]) -> Any:
    """The inverse of `flatten`. Only `kind` says what is built; the stored data never names a class."""
    if stored is None:
        return None
    if isinstance(stored, dict) and _ARRAY in stored:
        return arrays[stored[_ARRAY]]
    origin, parts = typing.get_origin(kind), typing.get_args(kind)
    if origin in (types.UnionType, typing.Union):
        return rebuild(parts[0], stored, arrays)
    if origin is dict:
        return {key: rebuild(parts[1], part, arrays) for key, part in stored.items()}
    if origin in (list, tuple):
        return origin(rebuild(parts[0], part, arrays) for part in stored)
    if fields := _fields(kind):  # a field newer than the stored data takes its default
        return kind(
            **{name: rebuild(fields[name], stored[name], arrays) for name in fields if name in stored}
        )
    return stored


@cache
def _fields(kind: Any) -> dict[str, Any]:
    """The types of a dataclass's or a named tuple's fields."""
    names = getattr(kind, "_fields", ())
    if dataclasses.is_dataclass(kind):
        names = [field.name for field in dataclasses.fields(kind) if field.init]
    return {name: typing.get_type_hints(kind)[name] for name in names}
