"""Tables to look things up in: what rules can say, and which words indicate a relation."""

from typing import Any

from relmark.engine.errors import InputError, suggest
from relmark.job.inputs import Inputs, readable
from relmark.job.relations import shipped_schemas
from relmark.knowledge.lexicon import indicators
from relmark.knowledge.predicates import load_predicates
from relmark.knowledge.schema import Relation
from relmark.live import Workspace
from relmark.neural.settings import PREDICATES as NEURAL


def predicate_table(inputs: Inputs | None = None) -> list[dict[str, Any]]:
    defined = load_predicates(map(readable, inputs.predicates if inputs else ())).values()
    rows = [("Label(cand, rel)", "", "The candidate expresses the relation. This is what the rules decide.")]
    rows += [(str(p), "parser" * p.needs_parse, p.description) for p in defined]
    rows += [(f"{name}(cand, rel)", "neural", description) for name, description in NEURAL.items()]
    return [dict(zip(("predicate", "needs", "meaning"), row, strict=True)) for row in rows]


def indicator_table(inputs: Inputs, *relations: str) -> list[dict[str, Any]]:
    """For the named relations, or all of the job's. A job that has none shows the shipped ones."""
    shipped: dict[str, Relation] = {n: r for schema in shipped_schemas() for n, r in schema.relations.items()}
    own = Workspace(inputs).schema.relations
    known = shipped | own
    for name in relations:
        if name not in known:
            raise InputError(f"there is no relation {name}", hint=suggest(name, known))
    return [
        {
            "relation": name,
            "word": found.word,
            "as": "verb" if found.pos == "v" else "noun",
            "source": found.source,
        }
        for name in relations or own or shipped
        for found in indicators(known[name])
    ]
