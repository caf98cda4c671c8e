"""A job's inputs, each read once and only when something needs it."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

from relmark.engine.errors import InputError
from relmark.engine.logic.program import Program
from relmark.job.bulk import collecting_rarely
from relmark.job.corpus import BadRows, Corpus
from relmark.job.decisions import read_decisions
from relmark.job.inputs import Inputs, given, readable
from relmark.job.judgements import Judgements
from relmark.job.packs import pack, rule_files
from relmark.job.relations import settle_schema, with_exclusion
from relmark.job.rulebook import LABEL, Rulebook, constants, is_shipped, read_rules
from relmark.knowledge.cache import Cache
from relmark.knowledge.entities.documents import OwnParses
from relmark.knowledge.entities.kb import KnowledgeBase
from relmark.knowledge.evidence.shard import Knowledge, Shard
from relmark.knowledge.formats import Facts, read_facts, read_records, read_schema, read_types
from relmark.knowledge.parsers import Parser, choose_parser
from relmark.knowledge.predicates import load_predicates
from relmark.knowledge.predicates.definition import Predicate
from relmark.knowledge.progress import log
from relmark.knowledge.schema import Schema
from relmark.knowledge.text.records import Record
from relmark.labelling.model import Model
from relmark.neural.settings import PREDICATES as NEURAL
from relmark.neural.values import Decisions


class Workspace:
    """With a saved `model`, the schema, rules and parser are the model's."""

    def __init__(self, inputs: Inputs, model: Model | None = None) -> None:
        if inputs.shard_size < 1 or not 0 <= inputs.threshold <= 1:
            raise InputError("the shard size must be at least 1, and the threshold from 0 to 1")
        self.inputs, self.model = inputs, model
        self.cache = Cache(inputs.cache_folder)
        self.bad_rows = BadRows(inputs.skip_invalid)
        self.memos: dict[str, dict[str, Any]] = {}
        self._shards: dict[tuple[str, bool], Shard] = {}

    @collecting_rarely()
    def read_all(self) -> None:
        """Meet every fault in the input before any slow work starts."""
        _ = self.corpus, self.judgements, self.kb, self.decisions
        self.bad_rows.check()
        _ = self.rulebook

    def reread_rules(self) -> None:
        """Take up edited rule files, and keep all that they do not affect."""
        for name in ("written_rules", "schema", "rulebook"):
            vars(self).pop(name, None)
        if "knowledge" in vars(self) and self.knowledge.schema != self.schema:
            del self.knowledge
            self._shards.clear()

    @cached_property
    def corpus(self) -> Corpus:
        inputs = self.inputs
        if not given(inputs.corpus):
            raise InputError("no corpus is given", hint="Name one, or make a project with `relmark init`.")
        return Corpus(inputs.corpus, inputs.format, inputs.shard_size, self.bad_rows, inputs.seed)

    @cached_property
    def written_schema(self) -> Schema:
        return read_schema(readable(self.inputs.relations)) if given(self.inputs.relations) else Schema()

    @cached_property
    def judgements(self) -> Judgements:
        if not given(self.inputs.labels):
            return Judgements()
        records = read_records(readable(self.inputs.labels), on_invalid=self.bad_rows.add)
        return Judgements(records, self.model.schema.null if self.model else self.written_schema.null)

    @cached_property
    def decisions(self) -> Decisions:
        return read_decisions(self.inputs.decisions)

    @cached_property
    def kb(self) -> KnowledgeBase:
        inputs, saved = self.inputs, self.model.kb if self.model else None
        types = read_types(readable(inputs.types)) if given(inputs.types) else saved.types if saved else {}
        if given(inputs.kb):
            return KnowledgeBase(read_facts(readable(inputs.kb), on_invalid=self.bad_rows.add), types)
        if given(inputs.corpus) and self.corpus.triples and self._corpus_labels_are_distant:
            log.info("The corpus's own labels serve as the knowledge base")
            return KnowledgeBase(Facts(list(self.corpus.triples), {}), types)
        return KnowledgeBase(saved.facts if saved else Facts([], {}), types)

    @property
    def _corpus_labels_are_distant(self) -> bool:
        """Labels of unknown origin might be gold: they count only when there is nothing else to go on."""
        if self.model:
            return self.corpus.distant and bool(self.model.kb)
        return self.corpus.distant or not (self.judgements or Rulebook(self.written_rules).proposers)

    @cached_property
    def predicates(self) -> dict[str, Predicate]:
        return load_predicates(readable(source) for source in self.inputs.predicates)

    @cached_property
    def written_rules(self) -> Program:
        if self.model:
            return self.model.program
        program = read_rules(rule_files(self.inputs.rules), self.predicates)
        if self.inputs.neural and not NEURAL.keys() & Rulebook(program).wanted:
            program = replace(
                program, rules=program.rules + read_rules([pack("neural")], self.predicates).rules
            )
        return program

    @cached_property
    def schema(self) -> Schema:
        program = self.written_rules
        if self.model:  # a relation that the model never saw still gets the shared weights
            return settle_schema(self.model.schema, self.kb.relations, Judgements(), [])
        own = (rule for rule in program.rules if not is_shipped(rule))
        named = [value for kind, value, _, _ in constants(program, own) if kind == "rel"]
        schema = settle_schema(self.written_schema, self.kb.relations, self.judgements, named)
        excluding = program.declarations[LABEL].functional is not None
        return with_exclusion(schema, self.judgements) if excluding else schema

    @cached_property
    def rulebook(self) -> Rulebook:
        neural = bool(self.model.neural) if self.model else self.inputs.neural
        return Rulebook.checked(self.written_rules, self.schema, self.predicates, bool(self.parser), neural)

    @cached_property
    def parser(self) -> Parser | None:
        name, stored = self.inputs.parser, self.inputs.parses
        if self.model:
            asked = "stored" if stored else name
            if asked not in ("auto", self.model.parser):
                cause = f"the model was trained with the parser `{self.model.parser}`, not `{asked}`"
                raise InputError(cause, hint="Leave out --parser and --parses, or train again.")
            name = self.model.parser
        if name in ("auto", "stored") and not stored:
            records = (judgement.record for judgement in self.judgements.by_key.values())
            if (
                given(self.inputs.corpus)
                and self.corpus.size
                and self.corpus.all_parsed
                and all(record.parse for record in records)
            ):
                return OwnParses()
            if name == "stored":
                raise InputError("the model was trained on stored parses", hint="Give them with --parses.")
        parser = choose_parser("auto" if name == "stored" else name, Path(stored) if stored else None)
        log.info("Parser: %s", parser.name if parser else "none (surface evidence only)")
        return parser

    @cached_property
    def knowledge(self) -> Knowledge:
        return Knowledge(self.kb, self.schema, self.parser, self.predicates, self.cache)

    @property
    def open_relations(self) -> list[str]:
        """The relations that examples teach, which are weighed for every candidate."""
        if self.model:
            return self.model.open_relations
        return sorted({relation for example in self.judgements.examples for relation in example.true})

    @property
    def all_pairs(self) -> bool:
        return not self.kb or bool(self.open_relations) or self.rulebook.reaches_beyond_kb

    def whole(self) -> Shard:
        """The whole corpus as one shard, kept in memory."""
        return self._kept("corpus", (record for shard in self.corpus.shards() for record in shard))

    def sample(self) -> Shard:
        if len(self.corpus.sample) == self.corpus.size:
            return self.whole()
        return self._kept("sample", iter(self.corpus.sample))

    def judged(self) -> Shard:
        return self._kept("judged", (judgement.record for judgement in self.judgements.by_key.values()))

    def _kept(self, name: str, records: Iterator[Record]) -> Shard:
        key = name, self.all_pairs
        if key not in self._shards:
            self._shards[key] = self.knowledge.shard(list(records), self.all_pairs)
        return self._shards[key]
