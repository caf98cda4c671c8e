"""Settling a job's schema from the user's file, the shipped ones, the knowledge base and the labels."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import fields, replace
from functools import cache

from relmark.engine.errors import InputError, InputErrors, suggest
from relmark.job.judgements import Judgements
from relmark.job.packs import FOLDER
from relmark.knowledge.formats import read_schema
from relmark.knowledge.schema import NULL_LABELS, Relation, Schema

_MAX_DOUBLE_LABELS = 0.01  # so few examples with two labels are slips, not a multi-label task


@cache
def shipped_schemas() -> list[Schema]:
    return [read_schema(path) for path in sorted(FOLDER.glob("*.tsv"))]


def settle_schema(
    written: Schema, kb_relations: list[str], judgements: Judgements, in_rules: Iterable[str]
) -> Schema:
    """A relation that only a label or a rule names is taken for a slip, unless nothing else names any."""
    shipped = {name: relation for schema in shipped_schemas() for name, relation in schema.relations.items()}
    names = [*written.relations, *kb_relations]
    labelled = Counter(relation for j in judgements.by_key.values() for relation in j.values)
    if names and (unknown := [name for name in labelled if name not in names and name not in shipped]):
        raise InputErrors(_unknown_label(name, labelled[name], judgements, names) for name in unknown)
    names += labelled
    names += [name for name in in_rules if name in shipped or not names]
    null = written.null or judgements.null
    names = [name for name in sorted(set(names)) if name != null and name not in NULL_LABELS]
    family = next((s for s in shipped_schemas() if names and s.relations.keys() >= set(names)), Schema())
    exclusive = written.exclusive if written.exclusive is not None else family.exclusive
    examples = judgements.examples
    if exclusive is None:
        doubled = sum(len(example.true) > 1 for example in examples)
        exclusive = bool(examples) and not kb_relations and doubled <= _MAX_DOUBLE_LABELS * len(examples)
    elif exclusive and (twice := next((j for j in judgements.by_key.values() if len(j.true) > 1), None)):
        cause = f"relations exclude each other, but this candidate has {' and '.join(twice.true)}"
        raise InputError(cause, twice.record.location, "Keep one, or put `# exclusive: false` in the schema.")
    relations = {
        name: _filled(written.relations.get(name, Relation(name)), shipped.get(name)) for name in names
    }
    schema = Schema(relations, exclusive, null or family.null)
    return with_exclusion(schema, judgements) if exclusive else schema


def with_exclusion(schema: Schema, judgements: Judgements) -> Schema:
    """Only examples that all have a relation can show that there is no null label."""
    null = schema.null or (None if judgements.examples else NULL_LABELS[0])
    return replace(schema, exclusive=True, null=null)


def _filled(relation: Relation, shipped: Relation | None) -> Relation:
    if not shipped:
        return relation
    blank = [field.name for field in fields(Relation) if not getattr(relation, field.name)]
    return replace(relation, **{name: getattr(shipped, name) for name in blank})


def _unknown_label(name: str, count: int, judgements: Judgements, names: list[str]) -> InputError:
    first = next(judgement for judgement in judgements.by_key.values() if name in judgement.values)
    cause = f"the relation {name} is not in the schema or the knowledge base ({count:,} labels have it)"
    return InputError(cause, first.record.location, suggest(name, names))
