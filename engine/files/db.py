"""`.db` files: `P(A)` is true, `!P(A)` false, `?P(A)` unknown and `0.7 P(A)` real-valued."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa

from relmark.engine.errors import InputError, InputErrors, Location
from relmark.engine.files.disk import write_text
from relmark.engine.files.sources import DOMAIN, MAX_FAULTS, Source, parse_constants, parse_domain, statements
from relmark.engine.logic.checks import undeclared, wrong_arity
from relmark.engine.logic.database import Database, argument_names
from relmark.engine.logic.formula_parser import hint_for
from relmark.engine.logic.program import Program
from relmark.engine.logic.syntax import BARE, Atom, Constant, Formula, quote, spelt, substitute

_PREFIX = r"\s*+(?:([!?])\s*+|([-+]?[0-9.]++(?:[eE][-+]?[0-9]++)?)\s++)?(\w[\w'-]*+)\s*+"
_PLAIN_ATOM = re.compile(rf"{_PREFIX}\(({BARE}(?:, ?{BARE})*+)\)\s*+")
_ANY_ATOM = re.compile(rf"{_PREFIX}\((.*)\)\s*+")
_BARE = re.compile(BARE)
_SIGNS = {None: 1.0, "!": 0.0, "?": math.nan}


def read_database(path: Path, program: Program) -> list[Database]:
    """The databases of a file, which lines of `---` divide. The path may name a `.pracmln` archive."""
    source = Source.at(Path(path), ".db")
    return parse_database(source.read(), program, str(source))


def parse_database(text: str, program: Program, file: str = "<evidence>") -> list[Database]:
    sections, faults = [_Section(program)], []
    for number, code, source_line in statements(text, file):
        try:
            if plain := _PLAIN_ATOM.fullmatch(code):
                sign, value, predicate, arguments = plain.groups()
                sections[-1].add(sign, value, predicate, arguments.replace(" ", "").split(","), number)
            elif code.strip() == "---":
                sections.append(_Section(program))
            else:
                sections[-1].read(code.strip(), number)
        except InputError as error:
            where = Location(file, number, len(code) - len(code.lstrip()) + 1, source_line)
            faults.append(InputError(error.cause, where, error.hint))
            if len(faults) >= MAX_FAULTS:
                break
    faults += [fault for section in sections for fault in section.contradictions(file)]
    if faults:
        raise InputErrors(faults)
    return [section.database() for section in sections if section.rows or section.domains] or [Database()]


class _Section:
    def __init__(self, program: Program) -> None:
        self.program = program
        self.codes: dict[str, dict[str, int]] = {}  # by type
        self.rows: dict[str, tuple[list[dict[str, int]], list[int], list[float], list[int]]] = {}
        self.domains: dict[str, list[Constant]] = {}
        self.quoted: set[str] = set()

    def read(self, code: str, line: int) -> None:
        """A line that is more than a plain atom."""
        if code.startswith("///"):
            return
        if domain := DOMAIN.fullmatch(code):
            constants = parse_domain(domain[2], None)
            self.domains.setdefault(domain[1], []).extend(constants)
        elif (atom := _ANY_ATOM.fullmatch(code)) and (constants := parse_constants(atom[4]) or []):
            self.add(atom[1], atom[2], atom[3], [constant.value for constant in constants], line)
        elif code.startswith("#"):
            raise InputError(f"the directive {code.split()[0][:40]} is not supported in evidence")
        else:
            curly = next((mark for mark in "“”‘’" if mark in code), "")
            hint = (
                hint_for(curly) or 'Write one to a line, as P(A, "b c"), !P(A, B), ?P(A, B) or 0.7 P(A, B).'
            )
            raise InputError("this is not a ground atom", hint=hint)
        self.quoted.update(constant.value for constant in constants if constant.quoted)

    def add(
        self, sign: str | None, number: str | None, predicate: str, arguments: list[str], line: int
    ) -> None:
        if predicate not in self.rows:
            if predicate not in self.program.declarations:
                raise undeclared(predicate, self.program.declarations, None)
            types = self.program.declarations[predicate].types
            self.rows[predicate] = ([self.codes.setdefault(name, {}) for name in types], [], [], [])
        codes, cells, values, lines = self.rows[predicate]
        if len(arguments) != len(codes):
            raise wrong_arity(self.program.declarations[predicate], len(arguments), None)
        values.append(_number(number) if number else _SIGNS[sign])
        lines.append(line)
        for known, argument in zip(codes, arguments, strict=True):
            cells.append(known.setdefault(argument, len(known)))

    def contradictions(self, file: str) -> Iterator[InputError]:
        for predicate, (_, cells, values, lines) in self.rows.items():
            if len(set(values)) > 1:
                rows, given = np.reshape(cells, (len(values), -1)), np.array(values)
                order = np.lexsort(rows.T)
                order = order[~np.isnan(given[order])]
                clashes = ~np.diff(rows[order], axis=0).any(axis=1) & (np.diff(given[order]) != 0)
                for clash in np.flatnonzero(clashes)[:MAX_FAULTS]:
                    cause = f"this atom of {predicate} has a different value on line {lines[order[clash]]}"
                    yield InputError(cause, Location(file, lines[order[clash + 1]]))

    def database(self) -> Database:
        names = {type_name: pa.array(list(codes), pa.string()) for type_name, codes in self.codes.items()}
        facts, unknown = {}, {}
        for predicate, (_, cells, given, _) in self.rows.items():
            types, values = self.program.declarations[predicate].types, np.array(given)
            rows = np.array(cells, np.int32).reshape(len(values), -1)
            columns = [
                pa.DictionaryArray.from_arrays(rows[:, i].copy(), names[t]) for i, t in enumerate(types)
            ]
            table, known = pa.table(columns, names=argument_names(types)), ~np.isnan(values)
            if not known.all():
                unknown[predicate], table, values = table, table.filter(known), values[known]
            boolean = np.isin(values, (0, 1)).all()
            facts[predicate] = table.append_column("value", pa.array(values == 1 if boolean else values))
        domains = {name: tuple(constants) for name, constants in self.domains.items()}
        return Database(facts, unknown, domains, frozenset(self.quoted))


def _number(text: str) -> float:
    try:
        if math.isfinite(value := float(text)):
            return value
    except ValueError:
        pass
    raise InputError(f"{text[:40]} is not a finite number")


def constant_text(quoted: frozenset[str], value: str) -> str:
    """Bare where it can be, unless it is in `quoted`."""
    return value if value not in quoted and "//" not in value and _BARE.fullmatch(value) else quote(value)


def atom_texts(predicate: str, table: pa.Table, quoted: frozenset[str] = frozenset()) -> list[str]:
    """Each row of arguments as `P(A,B)`."""
    spell = partial(constant_text, quoted)
    columns = [map(spell, column.cast(pa.string()).to_pylist()) for column in table.columns]
    return [f"{predicate}({','.join(arguments)})" for arguments in zip(*columns, strict=True)]


def formula_texts(
    formula: Formula, bindings: Mapping[str, pa.Array], quoted: frozenset[str]
) -> Iterator[str]:
    """The formula with each row of constants for its free variables. Atoms are spelt as `atom_texts` does."""

    def text(atom: Atom) -> str:
        args = (constant_text(quoted, t.value) if isinstance(t, Constant) else str(t) for t in atom.args)
        return f"{atom.predicate}({','.join(args)})"

    columns = [column.cast(pa.string()).to_pylist() for column in bindings.values()]
    for row in zip(*columns, strict=True) if columns else [()]:
        values = {name: Constant(value, value in quoted) for name, value in zip(bindings, row, strict=True)}
        yield spelt(substitute(formula, values), text)


def database_text(database: Database, program: Program) -> str:
    lines = [
        f"{name} = {{{', '.join(constant_text(database.quoted, each.value) for each in constants)}}}"
        for name, constants in database.domains.items()
    ]
    for predicate in sorted({*database.facts, *database.unknown}):
        arguments = range(len(program.declarations[predicate].types))
        known: list[str] = []
        if (table := database.facts.get(predicate)) is not None and table.num_rows:
            known = atom_texts(predicate, table.select(arguments), database.quoted)
            values = (
                table.column("value").to_pylist() if table.num_columns > len(arguments) else [1] * len(known)
            )
            lines += [
                {0: "!", 1: ""}.get(value, f"{value} ") + atom
                for value, atom in zip(values, known, strict=True)
            ]
        if (table := database.unknown.get(predicate)) is not None and table.num_rows:
            lines += ["?" + atom for atom in atom_texts(predicate, table.select(arguments), database.quoted)]
    return "".join(line + "\n" for line in lines)


def write_database(path: Path, databases: Database | Sequence[Database], program: Program) -> None:
    several = [databases] if isinstance(databases, Database) else databases
    write_text(path, "---\n".join(database_text(database, program) for database in several))
