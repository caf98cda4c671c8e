"""Evidence, as Arrow tables."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import pyarrow as pa

from relmark.engine.logic.syntax import Constant


@dataclass(frozen=True)
class Database:
    """A table's first columns are its predicate's arguments, by position: strings or integers.

    A table of `facts` may end in a column named "value": booleans for true and false, or floats for
    real-valued evidence, which multiplies the count of each grounding that it is in.
    `unknown[P]` lists the only atoms of `P` that may be true, besides its facts.
    `quoted` holds the constants that a file wrote in quotes, so that they are printed the same way.
    """

    facts: Mapping[str, pa.Table] = field(default_factory=dict)
    unknown: Mapping[str, pa.Table] = field(default_factory=dict)
    domains: Mapping[str, tuple[Constant, ...]] = field(default_factory=dict)
    quoted: frozenset[str] = frozenset()


def argument_names(types: tuple[str, ...]) -> list[str]:
    """Column names for a predicate's arguments: its types, numbered where they would be ambiguous."""
    taken = [*types, "value", "probability"]
    return [name if taken.count(name) == 1 else f"{name}_{place}" for place, name in enumerate(types, 1)]
