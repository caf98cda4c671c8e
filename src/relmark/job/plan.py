"""What a job will do with its supervision. This is the only code that asks which kinds of it were given."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from dataclasses import asdict, dataclass, replace
from typing import Any, Literal

from relmark.engine.errors import InputError
from relmark.job.formulas import concluded_relation, predicates_in
from relmark.job.judgements import Judgements
from relmark.job.rulebook import Rulebook
from relmark.knowledge.entities.pair import Across, Reach
from relmark.knowledge.entities.types import VALUE_TYPES, kind_of
from relmark.knowledge.lexicon.seeds import has_meaning
from relmark.knowledge.schema import Relation, Schema
from relmark.knowledge.text.values import value_of
from relmark.neural.scores import SHORTLIST

type Kind = Literal["facts", "rules", "examples", "verdicts", "documents", "description"]

_MANY_EXAMPLES = 30  # from so many on, the classifier learns from them alone, whatever the rules
_ENOUGH_LABELS = 10  # of one relation, to show what it means; of examples, to balance one-sided verdicts
_ENOUGH_ROWS = 100  # for like candidates to correct the reader's mistakes on each other
_LEAST_SURPLUS = 0.5
_NEED_MEANING = {"Entails", "IndicatorNear", "VerbBetween", "NounBetween", "VerbOnPath", "NounOnPath"}


@dataclass(frozen=True)
class RelationPlan:
    """Examples and a description propose a relation for every pair, unless the classifier takes that over.

    The classifier proposes it wherever it is `taught_by` something. `described` is whether words say what
    it means, which indicator words and the reader need.
    """

    proposed_by: tuple[Kind, ...] = ()
    taught_by: tuple[Kind, ...] = ()
    described: bool = True


@dataclass(frozen=True)
class Plan:
    """What proposes each relation, what weighs it, and what is learned.

    Attributes:
        relations: a `RelationPlan` for each relation of the schema.
        all_pairs: whether any two nearby names of raw text are a candidate, or just those that a fact links.
        neural: whether the neural layer weighs in.
        learns_weights: whether there are verdicts or examples to learn the rules' weights from.
        learns_verifier: whether the verdicts teach the verifier.
        examples: how many labelled examples there are.
        surplus: how one-sided the verdicts are: their number if all give one answer, and 0 if they are mixed.
        reads_all: whether the reader weighs every proposal, or just the facts', as in a model of format 1.
        spares_reader: whether the reader skips the labels that it could not turn.
        frugal: whether the readers also skip the facts' matches that they are unlikely to turn.
        across, thorough, values: as in `Reach`. The defaults are those of a model of format 1.
        picked: whether the training corpus gave its candidates, and enough of them to compare.
    """

    relations: dict[str, RelationPlan]
    all_pairs: bool
    neural: bool
    learns_weights: bool = False
    learns_verifier: bool = False
    examples: int = 0
    surplus: float = 0
    reads_all: bool = True
    spares_reader: bool = False
    across: Across = "none"
    thorough: bool = False
    values: tuple[str, ...] = ()
    picked: bool = False
    frugal: bool = False

    @classmethod
    def of(
        cls,
        schema: Schema,
        described: Collection[str],
        facts: Collection[str],
        rulebook: Rulebook,
        judgements: Judgements,
        neural: bool,
        picked: int = 0,
        marked: Collection[str] = (),
    ) -> Plan:
        """`described` are the relations that the user described, and `facts` the knowledge base's.

        `picked` is the number of candidates, if the corpus gives them all. `marked` are the relations of
        labelled documents, if those are enough to teach the student that finds facts.
        """
        verdicts = [v for j in judgements.by_key.values() if not j.complete for v in j.values.items()]
        rarer, commoner = sorted(sum(value is side for _, value in verdicts) for side in (True, False))
        # Each verdict of the rarer answer makes it ten times less likely that they were picked for the other.
        surplus = commoner * 0.1**rarer * (1 - len(judgements.examples) / _ENOUGH_LABELS)
        surplus = round(surplus, 2) if surplus >= _LEAST_SURPLUS else 0
        gives: dict[Kind, Collection[str]] = {
            "facts": facts,
            "rules": _ruled(rulebook, schema),
            "examples": {relation for example in judgements.examples for relation in example.true},
            "verdicts": {relation for relation, value in verdicts if value},
            "documents": marked,
        }
        gives["description"] = () if facts or marked or gives["rules"] or gives["examples"] else described
        # With a knowledge base, rules and verdicts are about its matches, and say little of other pairs.
        teaches: dict[Kind, bool] = {
            "examples": True,
            "rules": not (facts or marked) and len(judgements.examples) < _MANY_EXAMPLES,
            "verdicts": not (facts or marked or surplus),
            # Of all the pairs in raw text, so few are related that like ones mostly are not.
            "description": picked >= _ENOUGH_ROWS and len(described) > 1,
        }
        relations = {
            name: RelationPlan(
                tuple(kind for kind, given in gives.items() if name in given),
                tuple(kind for kind in teaches if neural and teaches[kind] and name in gives[kind]),
                has_meaning(relation),
            )
            for name, relation in schema.relations.items()
        }
        verifies = neural and bool(rarer and not surplus and (facts or gives["description"]))
        plan = cls(relations, False, neural, bool(judgements), verifies, len(judgements.examples), surplus)
        open_ended = [schema.relations[name] for name in plan.proposed_by("rules", "description")]
        shown = {
            end
            for record in judgements.records
            for end, mention in (("head", record.head), ("tail", record.tail))
            if mention and value_of(mention.name)
        }
        return replace(
            plan,
            across=rulebook.across,
            thorough=True,
            picked=picked >= _ENOUGH_ROWS,
            frugal=not judgements,  # weights that are learned beside the reader's hold less well without it
            values=tuple(sorted({*value_ends(open_ended), *shown})),
            all_pairs=bool(plan.everywhere or plan.taught) or rulebook.reaches_beyond_kb,
            spares_reader=neural and not (plan.taught or schema.exclusive),
        )

    def adapted(self, schema: Schema, facts: Collection[str], rulebook: Rulebook) -> Plan:
        """A saved plan, for a knowledge base or rules that may have changed since."""
        fresh, relations = Plan.of(schema, (), facts, rulebook, Judgements(), neural=False), {}
        for name, now in fresh.relations.items():
            saved = self.relations.get(name, now)
            kept = (kind for kind in saved.proposed_by if kind not in ("facts", "rules"))
            relations[name] = replace(now, proposed_by=(*now.proposed_by, *kept), taught_by=saved.taught_by)
        return replace(
            self, relations=relations, all_pairs=self.all_pairs or fresh.all_pairs, across=fresh.across
        )

    def opened(self, schema: Schema) -> Plan:
        """For finding facts: a relation that words describe is proposed for each pair of fitting types."""
        relations = {
            name: replace(plan, proposed_by=tuple(dict.fromkeys((*plan.proposed_by, "description"))))
            if plan.described and "examples" not in plan.proposed_by
            else plan
            for name, plan in self.relations.items()
        }
        values = tuple(sorted({*self.values, *value_ends(schema.relations.values())}))
        return replace(
            self, relations=relations, all_pairs=True, thorough=True, reads_all=True, values=values
        )

    def beside_student(self, rulebook: Rulebook) -> Plan:
        """The student that finds facts takes over from all that proposes, but the facts and these rules."""
        relations = {
            name: RelationPlan(
                tuple(k for k in plan.proposed_by if k in ("facts", "rules")), (), plan.described
            )
            for name, plan in self.relations.items()
        }
        across: Across = "all" if rulebook.across == "all" else "linked"
        plan = replace(self, relations=relations, all_pairs=rulebook.reaches_beyond_kb, across=across)
        return replace(plan, spares_reader=False)

    @property
    def reach(self) -> Reach:
        return Reach(self.all_pairs, self.across, self.thorough, self.values if self.all_pairs else ())

    def proposed_by(self, *kinds: Kind) -> list[str]:
        return [name for name, plan in self.relations.items() if set(kinds).intersection(plan.proposed_by)]

    @property
    def everywhere(self) -> list[str]:
        return self.proposed_by("examples", "description")

    @property
    def taught(self) -> list[str]:
        return [name for name, plan in self.relations.items() if plan.taught_by]

    @property
    def shortlists(self) -> bool:
        """Whether descriptions propose too many relations to ask the reader about them all."""
        return self.neural and len(self.proposed_by("description")) > SHORTLIST

    @property
    def learns_from_corpus(self) -> bool:
        return bool(self.taught or self.examples or self.proposed_by("facts", "description") or self.surplus)

    def taught_by(self, kind: Kind) -> list[str]:
        return [name for name, plan in self.relations.items() if kind in plan.taught_by]

    def require_meanings(self, rulebook: Rulebook, judgements: Judgements, among: Collection[str]) -> None:
        """Refuse a relation whose every match would be rejected, since nothing says what would state it."""
        judged = Counter(relation for j in judgements.by_key.values() for relation in j.values)
        unknown = [
            name
            for name in self.proposed_by("facts")
            if name in among
            and not (
                self.relations[name].described or name in self.proposed_by("rules", "examples", "documents")
            )
            and judged[name] < _ENOUGH_LABELS
        ]
        if unknown and any(
            r.weight and _NEED_MEANING & predicates_in(r.formula) for r in rulebook.program.rules
        ):
            names = ", ".join(unknown[:10]) + f" and {len(unknown) - 10:,} more" * (len(unknown) > 10)
            hint = (
                'Give each a `description`, such as "who founded this company", in the schema (--relations); '
                "`relmark init` drafts one. To accept every match, use --rules standard-ds --no-neural."
            )
            raise InputError(f"nothing says what these relations mean: {names}", hint=hint)

    def rows(self) -> Iterator[dict[str, str]]:
        """For each relation, in words: what proposes it, what weighs it, and what is learned."""
        for name, plan in self.relations.items():
            weighers = {
                "rules": True,
                "reader": self.neural and plan.described,
                "classifier": plan.taught_by,
                "student": "documents" in plan.proposed_by,
                "verifier": self.learns_verifier,
            }
            learned = {
                "weights": self.learns_weights,
                f"classifier from {' and '.join(plan.taught_by)}": plan.taught_by,
            }
            yield {
                "relation": name,
                "proposed_by": ", ".join([*plan.proposed_by, *["classifier"] * bool(plan.taught_by)])
                or "nothing",
                "weighed_by": ", ".join(part for part, present in weighers.items() if present),
                "learned": ", ".join(part for part, present in learned.items() if present) or "nothing",
            }

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Plan:
        relations = {
            name: RelationPlan(tuple(plan["proposed_by"]), tuple(plan["taught_by"]), plan["described"])
            for name, plan in stored["relations"].items()
        }
        return replace(cls(**stored), relations=relations, values=tuple(stored.get("values", ())))


def value_ends(relations: Iterable[Relation]) -> tuple[str, ...]:
    """The ends at which one of them may have a date or a number. A head has one only if its type says so."""
    allowed = [{"head": r.head_types, "tail": r.tail_types or ("DATE",)} for r in relations]
    return tuple(
        end for end in ("head", "tail") if any(kind_of(t) in VALUE_TYPES for a in allowed for t in a[end])
    )


def _ruled(rulebook: Rulebook, schema: Schema) -> Collection[str]:
    """A rule that takes its relation from a predicate may propose any."""
    named = {concluded_relation(rule) for rule in rulebook.proposers}
    return [name for name in schema.relations if None in named or name in named]
