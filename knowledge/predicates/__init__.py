"""Everything that a rule can say about a candidate."""

import runpy
import traceback
from collections.abc import Iterable, Mapping
from pathlib import Path

from relmark.engine.errors import InputError, Location
from relmark.knowledge.predicates import meaning, surface, syntax
from relmark.knowledge.predicates.definition import Predicate

# These are computed for a whole shard at once; see `Shard`.
_TABULAR = [
    Predicate("InKB", ("cand", "rel"), "The knowledge base has this fact, under any of the three matches."),
    Predicate("ExactName", ("cand", "rel"), "Both mentions are names or aliases of the fact's entities."),
    Predicate("ShortName", ("cand", "rel"), 'One mention is a short form: "Mr. Gates", "I.B.M.".'),
    Predicate("ApproximateName", ("cand", "rel"), "One mention differs by an initial, a suffix or a slip."),
    Predicate("InKBReversed", ("cand", "rel"), "The knowledge base has this fact from tail to head."),
    Predicate("Pair", ("cand", "pair"), "The candidate's pair of entities, head first."),
    Predicate("SamePair", ("cand", "cand"), "Two different candidates are about one pair of entities."),
    Predicate("Fact", ("pair", "rel"), "The knowledge base has this relation for the pair."),
    Predicate(
        "Match", ("cand", "pattern"), 'The sentence matches a pattern: "HEAD *3 (founded|set up) TAIL".'
    ),
    Predicate("Within", ("cand", "number"), "At most this many words are between the mentions."),
]


def _defined_in(namespace: Mapping[str, object]) -> list[Predicate]:
    return [value for value in namespace.values() if isinstance(value, Predicate)]


BUILT_IN: Mapping[str, Predicate] = {
    definition.name: definition
    for definition in (
        *_TABULAR,
        *(p for module in (meaning, surface, syntax) for p in _defined_in(vars(module))),
    )
}


def load_predicates(sources: Iterable[Path | Predicate]) -> dict[str, Predicate]:
    """The built-in predicates and the user's. This runs the Python files that the user named."""
    predicates = dict(BUILT_IN)
    for source in sources:
        for definition in [source] if isinstance(source, Predicate) else _run(source):
            if predicates.setdefault(definition.name, definition) is not definition:
                where = Location(str(source)) if isinstance(source, Path) else None
                raise InputError(f"there is a predicate {definition.name} already", where, "Rename yours.")
    return predicates


def _run(path: Path) -> list[Predicate]:
    try:
        found = _defined_in(runpy.run_path(str(path)))
    except InputError:
        raise
    except Exception as error:
        raise blame(error, str(path), "cannot be loaded") from None
    if not found:
        raise InputError("defines no predicate", Location(str(path)), "Put @relmark.predicate on a function.")
    return found


def blame(error: Exception, file: str, what: str) -> InputError:
    """An exception in a user's Python file, as an error at the line of theirs that it came through."""
    lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == file]
    line = lines[-1] if lines else getattr(error, "lineno", 0)
    return InputError(f"{what}: {type(error).__name__}: {error}", Location(file, line or 0))
