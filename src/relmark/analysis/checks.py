"""Every fault in a job's rules, schema and data, found in one pass."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np

from relmark.engine.errors import InputError
from relmark.engine.logic.program import Rule
from relmark.engine.logic.syntax import Implies, Term, Variable, atoms, free_variables, map_terms
from relmark.job.inputs import Inputs, given
from relmark.job.judgements import Judgements
from relmark.job.packs import rule_files
from relmark.job.rulebook import Rulebook, conjuncts, is_shipped, read_rules
from relmark.labelling.problem import Problem
from relmark.live import Workspace
from relmark.neural.settings import PREDICATES as NEURAL


@dataclass
class Findings:
    """`errors` would stop a run. `warnings` would not, but are probably not what the author meant."""

    errors: list[InputError] = field(default_factory=list)
    warnings: list[InputError] = field(default_factory=list)

    def attempt(self, step: Callable[[], object]) -> bool:
        try:
            step()
        except InputError as error:
            known = set(map(str, self.errors))
            self.errors += [fault for fault in error.faults if str(fault) not in known]
            return False
        return True


def check(inputs: Inputs) -> Findings:
    """No neural model is loaded, so a rule over neural scores is checked for its form alone."""
    workspace, findings = Workspace(inputs), Findings()

    def read_good_rules() -> None:
        files = rule_files(inputs.rules)
        workspace.written_rules = read_rules(files, workspace.predicates, findings.errors.append)

    ruled = findings.attempt(read_good_rules)
    parts = ["corpus"] * given(inputs.corpus) + ["written_schema", "judgements", "kb", "decisions"]
    broken = {part for part in parts if not findings.attempt(partial(getattr, workspace, part))}
    # With a broken input left out, the faults of the rest still show.
    blank = {"corpus": "corpus", "judgements": "labels", "decisions": "decisions"}
    left_out: dict[str, Any] = {blank[part]: None for part in broken & blank.keys()}
    workspace.inputs = replace(inputs, **left_out)
    if not findings.attempt(lambda: workspace.schema) and not broken & {"written_schema", "kb"}:
        workspace.judgements = Judgements()
    checked = ruled and findings.attempt(lambda: workspace.rulebook)
    (findings.warnings if inputs.skip_invalid else findings.errors).extend(
        e for e, _ in workspace.bad_rows.rows
    )
    if ruled:
        findings.warnings += _duplicates(workspace.written_rules.rules)
    if checked and given(workspace.inputs.corpus):
        findings.attempt(lambda: findings.warnings.extend(_idle(workspace)))
    findings.errors.sort(key=lambda e: (e.location.file, e.location.line) if e.location else ("", 0))
    return findings


def _duplicates(rules: tuple[Rule, ...]) -> Iterator[InputError]:
    seen: dict[object, Rule] = {}
    for rule in rules:
        first = seen.setdefault(_meaning(rule), rule)
        if first is not rule and not (is_shipped(first) and is_shipped(rule) and first.name != rule.name):
            cause = f"the rule {rule.name} repeats the one at {first.location}"
            yield InputError(cause, rule.location, "Their weights add up. Keep one.")


def _meaning(rule: Rule) -> object:
    """The same for rules that differ only in the names of variables and the order of the body."""
    formula = rule.formula
    head = formula.head if isinstance(formula, Implies) else formula
    order = list(dict.fromkeys([*free_variables(head), *free_variables(formula)]))

    def renamed(term: Term) -> Term:
        free = isinstance(term, Variable) and term.name in order
        return (
            replace(term, name=f"x{order.index(term.name)}") if isinstance(term, Variable) and free else term
        )

    formula = map_terms(formula, renamed)
    return (frozenset(conjuncts(formula.body)), formula.head) if isinstance(formula, Implies) else formula


def _idle(workspace: Workspace) -> Iterator[InputError]:
    """The user's rules that fire nowhere in the corpus, and the relations that nothing proposes."""
    own = [r for r in workspace.rulebook.program.rules if not is_shipped(r)]
    own = [rule for rule in own if not any(atom.predicate in NEURAL for atom in atoms(rule.formula))]
    rulebook = Rulebook(replace(workspace.rulebook.program, rules=tuple(own)))
    fired, proposed = set(), {relation for j in workspace.judgements.by_key.values() for relation in j.true}
    for records in workspace.corpus.shards():
        shard = workspace.knowledge.shard(records, workspace.all_pairs)
        problem = Problem(shard, rulebook, workspace.judgements, workspace.open_relations)
        network = problem.ground()
        fired |= {
            network.rules[i].template or network.rules[i].name
            for i in np.flatnonzero(network.groundings).tolist()
        }
        proposed |= set(problem.labels["rel"].cast("string").unique().to_pylist())
    for rule in own:
        if (rule.template or rule.name) not in fired and rule.weight is not None:
            hint = "See what its parts match with `relmark grep`."
            yield InputError(f"the rule {rule.name} never fires", rule.location, hint)
    for relation in sorted(workspace.schema.relations.keys() - proposed):
        yield InputError(f"no fact, rule or label supports the relation {relation} in this corpus")
