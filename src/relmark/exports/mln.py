"""A labeling problem as `.mln` and `.db` files that other Markov logic engines load.

They have no real-valued evidence, no list of open atoms and no quoted constants. So each constant is
respelled, a label that nothing proposed is stated false, and a rule over scores becomes one rule a score.
"""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from relmark.engine.errors import InputError, Location
from relmark.engine.files.disk import write_text
from relmark.engine.logic.program import Program, Rule
from relmark.engine.logic.syntax import (
    Atom,
    Constant,
    Equal,
    Formula,
    Term,
    Variable,
    atoms,
    map_leaves,
    map_terms,
)
from relmark.job.formulas import conjuncts
from relmark.job.inputs import Inputs
from relmark.job.outputs import guard
from relmark.job.rule_files import LABEL
from relmark.labelling.model import Model
from relmark.labelling.problem import Problem
from relmark.live import LiveProject

MAX_ATOMS = 5_000_000


@dataclass(frozen=True)
class Exported:
    """`constants` gives, for each constant in the files, the id, relation or word that it stands for."""

    rules: Path
    evidence: Path
    closed_world: list[str]
    constants: dict[str, str]


class _Spelling:
    """Bare constants, by type."""

    def __init__(self, ids: list[str]) -> None:
        self._ids = ids
        self.domains: dict[str, dict[str, str]] = {}

    def __call__(self, kind: str, value: object) -> str:
        domain = self.domains.setdefault(kind, {})
        if str(value) not in domain:
            readable = (
                "" if kind in ("cand", "pair") else "_" + re.sub(r"[^A-Za-z0-9]+", "_", str(value)).strip("_")
            )
            domain[str(value)] = f"{kind.capitalize()}{len(domain)}{readable[:40]}".rstrip("_")
        return domain[str(value)]

    def column(self, kind: str, values: pa.ChunkedArray) -> pa.Array:
        coded = values.combine_chunks().dictionary_encode()
        return pa.array([self(kind, value) for value in coded.dictionary.to_pylist()], pa.string()).take(
            coded.indices
        )

    def originals(self) -> dict[str, str]:
        return {
            bare: self._ids[int(value)] if kind == "cand" else value
            for kind, domain in self.domains.items()
            for value, bare in domain.items()
        }


def export_mln(inputs: Inputs, folder: str | Path, model: Model | str | Path | None = None) -> Exported:
    """Write a labelling problem for other engines. The query is Label, and all else is closed-world.

    Args:
        inputs: the job.
        folder: where to write model.mln, evidence.db and constants.json.
        model: a trained model or its folder; else one is learned from the inputs.
    """
    paths = [Path(folder) / name for name in ("model.mln", "evidence.db", "constants.json")]
    if paths[0].exists():
        raise InputError("exists already", Location(str(paths[0])), "Export to a new folder.")
    for path in paths:
        guard(path, inputs.files())
    project = LiveProject(inputs, model)
    problem = project.labeler.problem(project.whole())
    if len(problem.shard) * len(problem.relations) > MAX_ATOMS:
        raise InputError(
            f"an export may have at most {MAX_ATOMS:,} Label atoms", hint="Export a part of the corpus."
        )
    spell = _Spelling(problem.shard.table["id"].to_pylist())
    program = _program(problem, spell)
    evidence = list(_evidence(problem, program, spell))
    kinds = {kind for declared in program.declarations.values() for kind in declared.types}
    domains = "".join(
        f"{kind} = {{{', '.join(spell.domains.get(kind, {}).values()) or 'Nothing'}}}\n"
        for kind in sorted(kinds)
    )
    write_text(paths[1], "".join(evidence))
    originals = spell.originals()
    write_text(paths[2], json.dumps(originals, indent=0, ensure_ascii=False))
    write_text(paths[0], f"{program.text()}".replace("\n", f"\n{domains}", 1))
    return Exported(paths[0], paths[1], sorted(program.declarations.keys() - {LABEL}), originals)


def _program(problem: Problem, spell: _Spelling) -> Program:
    """Only the rules that fire, since other engines ground every rule over every constant."""
    declared, network = problem.rulebook.program.declarations, problem.ground()

    def respell(atom: Atom) -> Atom:
        typed = zip(declared[atom.predicate].types, atom.args, strict=True)
        return replace(
            atom,
            args=tuple(
                Constant(spell(k, t.value), False) if isinstance(t, Constant) else t for k, t in typed
            ),
        )

    def respelled(formula: Formula) -> Formula:
        kinds = {
            t: k for a in atoms(formula) for k, t in zip(declared[a.predicate].types, a.args, strict=True)
        }

        def compared(equal: Equal) -> Equal:
            sides = equal.left, equal.right
            kind = next((kinds[side] for side in sides if side in kinds), "")
            return Equal(
                *(Constant(spell(kind, t.value), False) if isinstance(t, Constant) else t for t in sides)
            )

        return map_leaves(formula, respell, compared)

    firing = (
        rule
        for rule, count in zip(network.rules, network.groundings, strict=True)
        if count or rule.weight is None
    )
    rules = [crisp for rule in firing if rule.weight != 0 for crisp in _without_scores(rule, problem)]
    rules = [Rule(f"rule{i}", respelled(r.formula), r.weight) for i, r in enumerate(rules)]
    used = {LABEL} | {atom.predicate for rule in rules for atom in atoms(rule.formula)}
    return Program({name: declared[name] for name in sorted(used)}, tuple(rules))


def _without_scores(rule: Rule, problem: Problem) -> Iterator[Rule]:
    scored = [
        a
        for a in atoms(rule.formula)
        if a.predicate in problem.facts and "value" in problem.facts[a.predicate].column_names
    ]
    if not scored or rule.weight is None:
        yield rule
        return
    if any(atom not in conjuncts(getattr(rule.formula, "body", rule.formula)) for atom in scored):
        raise InputError("only a score that stands in a rule's body can be exported", rule.location)

    def bind(done: int, formula: Formula, weight: float) -> Iterator[Rule]:
        if done == len(scored):
            yield replace(rule, formula=formula, weight=weight)
            return
        atom = [a for a in atoms(formula) if a.predicate in {s.predicate for s in scored}][done]
        for *arguments, value in _rows(problem.facts[atom.predicate]):
            bound: dict[Term, Term] = {t: Constant(str(a)) for t, a in zip(atom.args, arguments, strict=True)}
            if all(isinstance(term, Variable) or term == constant for term, constant in bound.items()):
                yield from bind(done + 1, _substituted(formula, bound), weight * value)

    yield from bind(0, rule.formula, rule.weight)


def _substituted(formula: Formula, bound: dict[Term, Term]) -> Formula:
    return map_terms(formula, lambda term: bound.get(term, term))


def _evidence(problem: Problem, program: Program, spell: _Spelling) -> Iterator[str]:
    """Every label that was not proposed is false, and every one that a person settled is given."""

    def lines(name: str, table: pa.Table, sign: str = "") -> str:
        types = program.declarations[name].types
        arguments = pc.binary_join_element_wise(*map(spell.column, types, table.columns, strict=False), ", ")
        return "".join(pc.binary_join_element_wise(f"{sign}{name}(", arguments, ")\n", "").to_pylist())

    candidates, width = np.unique(problem.labels["cand"].to_numpy()), len(problem.relations)
    every = (candidates[:, None].astype(np.int64) * width + np.arange(width)).ravel()
    rows, values = problem.known
    spell.column("cand", pa.chunked_array([candidates]))  # the domains must be whole
    spell.column("rel", pa.chunked_array([problem.relations], pa.string()))
    yield lines(LABEL, problem.table_of(problem.codes[rows[values]]))
    false = ~np.isin(every, np.delete(problem.codes, rows[~values]))
    yield lines(LABEL, problem.table_of(every[false]), "!")
    for name in sorted(program.declarations.keys() - {LABEL}):
        facts = problem.facts[name]
        if program.declarations[name].types[0] == "cand":
            facts = facts.filter(np.isin(facts.column(0).to_numpy(), candidates))
        yield lines(name, facts)


def _rows(table: pa.Table) -> Iterator[tuple[Any, ...]]:
    return zip(*(column.to_pylist() for column in table.columns), strict=True)
