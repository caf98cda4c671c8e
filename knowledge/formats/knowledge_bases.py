"""A knowledge base: triples from tables or N-Triples, and the names of their entities."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain, islice
from typing import Any, NamedTuple

from relmark.engine.errors import InputError, Location
from relmark.knowledge.formats.fact_columns import (
    ENDS,
    HEADER_HINT,
    NAME_COLUMNS,
    is_header,
    is_triple_header,
    relation_column,
    triple_columns,
)
from relmark.knowledge.formats.ntriples import TYPE, is_ntriples, local_name, read_ntriples, short_names
from relmark.knowledge.formats.sources import File, OnInvalid, open_sources, reject
from relmark.knowledge.formats.tables import Table, find_columns, read_table
from relmark.knowledge.formats.values import shown, split_list
from relmark.knowledge.progress import log

_NAMING = re.compile(r"name|(rdfs:|skos:pref)label|/type/object/name|type\.object\.name", re.I)
_ALIASING = re.compile(r"alias(es)?|(skos:)?alt_?label|also[ _]known[ _]as|.common.topic.alias", re.I)
_ID = re.compile(r"(wd:)?[QP]?\d+|(m\.|/m/|/guid/|_:)\w+")


class Facts(NamedTuple):
    """`names` has the entities that go by something other than their key, with the preferred name first."""

    triples: list[tuple[str, str, str]]
    names: dict[str, list[str]]


def read_facts(source: Any, *, on_invalid: OnInvalid | None = None) -> Facts:
    """Read tables of triples, tables of names and N-Triples, in any mix, as one knowledge base."""
    collected, last = _Collected(on_invalid), "table"
    for part in open_sources(source):
        last = part.name
        if isinstance(part, File) and is_ntriples(part):
            collected.add_ntriples(part)
        else:
            collected.add_table(read_table(part, is_header))
    if collected.names and not collected.triples:
        hint = "A fact has three columns: head, relation and tail."
        raise InputError("this knowledge base has names but no facts", Location(last), hint)
    if not collected.triples:
        log.warning("%s holds no facts", last)
    return collected.facts()


@dataclass
class _Collected:
    on_invalid: OnInvalid | None
    triples: list[tuple[str, str, str]] = field(default_factory=list)
    names: dict[str, list[tuple[int, str]]] = field(default_factory=dict)
    """Each name with its rank: 0 for a name, 1 for an alias, 2 for a name in another language."""

    def add_ntriples(self, file: File) -> None:
        ranks: dict[str, int | None] = {}
        for subject, predicate, value, language in read_ntriples(file, self.on_invalid):
            if predicate not in ranks:
                name = local_name(predicate)
                is_label = name == "prefLabel" or predicate.endswith("rdf-schema#label>")
                ranks[predicate] = 0 if is_label else _rank(name)
            if (rank := ranks[predicate]) is not None:
                self._name(subject, value, rank if language.partition("-")[0] in ("", "en", "mul") else 2)
            elif predicate != TYPE and not predicate.endswith(("#comment>", "schema.org/description>")):
                self.triples.append((subject, predicate, value))

    def add_table(self, table: Table) -> None:
        if is_triple_header(table.columns):
            self._add_triples(table, triple_columns(table))
        elif len(at := find_columns(table, NAME_COLUMNS)) >= 2:
            key = at.pop("id") if "id" in at else at.pop("name")
            for cells in self._rows(table, {"id": key}):
                self._add_names(cells[key], cells, at.get("name"), at.get("aliases"))
        elif table.header:
            cause = f"the columns {shown(table.header)} are not head, relation and tail"
            raise InputError(cause, table.place, "Rename them. A table of names has id and name.")
        else:
            self._add_unnamed(table)

    def facts(self) -> Facts:
        triples = self.triples
        heads, relations, tails = ({triple[at] for triple in triples} for at in range(3))
        entities = heads | tails
        short, short_relation = short_names(entities | self.names.keys()), short_names(relations)
        if short or short_relation:
            triples = [(short.get(h, h), short_relation.get(r, r), short.get(t, t)) for h, r, t in triples]
        ranked: dict[str, list[tuple[int, str]]] = {}
        for entity, given in self.names.items():
            ranked.setdefault(short.get(entity, entity), []).extend(given)
        for entity in sorted(self.names.keys() | {e for e in entities if "_" in e or e in short}):
            key, own = short.get(entity, entity), local_name(entity)
            named = any(rank == 0 for rank, _ in ranked.get(key, ()))
            # Beside a name, a key is an alias too, unless a digit suggests that it is an id.
            if not (re.search(r"\d", own) if named else _ID.fullmatch(own)):
                ranked.setdefault(key, []).append((int(named), own.replace("_", " ").strip() or own))
        names = {key: known for key, given in ranked.items() if (known := _in_order(given)) != [key]}
        return Facts(list(dict.fromkeys(triples)), names)

    def _add_unnamed(self, table: Table) -> None:
        sample = list(islice(table.rows, 5000))
        table.rows = chain(sample, table.rows)
        rows = [_trimmed(cells) for _, cells, _ in sample if isinstance(cells, list)]
        if not rows:  # there may still be faults to report
            self._add_triples(table, {"head": 0, "relation": 1, "tail": 2})
            return
        widths = Counter(map(len, rows))
        # Wikidata5m lists each id with all its names.
        ragged = len(widths) > 2 and all(_ID.fullmatch(row[0]) for row in rows)
        if 2 * widths[3] >= len(rows):
            triples = [row for row in rows if len(row) == 3]
            relation = relation_column(triples, table.place)
            head, tail = (at for at in range(3) if at != relation)
            self._add_triples(table, {"head": head, "relation": relation, "tail": tail})
        elif ragged or 2 * widths[2] > len(rows):
            for key, name, *aliases in self._rows(table, {"id": 0, "name": 1}, ragged):
                self._name(key, name, 0)
                for alias in aliases:
                    self._name(key, alias, 1)
        else:
            cause = f"a fact has three cells, but {shown(rows[0])} has {len(rows[0])}"
            raise InputError(cause, table.place, f"Separate them with tabs or commas. {HEADER_HINT}")

    def _add_triples(self, table: Table, at: dict[str, int]) -> None:
        head, relation, tail = at["head"], at["relation"], at["tail"]
        named = [end for end in ENDS if f"{end}_label" in at or f"{end}_aliases" in at]
        ranks: dict[str, int | None] = {}
        for cells in self._rows(table, {"head": head, "relation": relation, "tail": tail}):
            name = cells[relation]
            if name not in ranks:
                ranks[name] = _rank(name)
            # A band's `label` is a fact, and an id's is its name.
            rank = 0 if name == "label" and _ID.fullmatch(cells[head]) else ranks[name]
            if rank is None:
                self.triples.append((cells[head], name, cells[tail]))
            else:
                self._name(cells[head], cells[tail], rank)
            for end in named:
                self._add_names(cells[at[end]], cells, at.get(f"{end}_label"), at.get(f"{end}_aliases"))

    def _rows(self, table: Table, needed: dict[str, int], ragged: bool = False) -> Iterator[list[str]]:
        """The rows that have each needed cell."""
        width = len(table.header) or len(needed)
        for line, cells, raw in table.rows:
            if isinstance(cells, InputError):
                error = cells
            elif len(cells) == width and "" not in cells:
                yield cells
                continue
            elif empty := [role for role, at in needed.items() if at >= len(cells) or not cells[at]]:
                hint = "" if table.header else 'If it is a title, start it with "# ".'
                error = InputError(f"this row has no {empty[0]}", hint=hint)
            elif any(cells[width:]) and not ragged:
                error = InputError(
                    f"this row has {len(_trimmed(cells))} cells, not {width}", hint=HEADER_HINT
                )
            else:
                yield cells
                continue
            reject(error, Location(table.place.file, line), raw, self.on_invalid)

    def _add_names(self, key: str, cells: list[str], name: int | None, aliases: int | None) -> None:
        if name is not None:
            self._name(key, cells[name], 0)
        for alias in split_list(cells[aliases]) if aliases is not None else ():
            self._name(key, alias, 1)

    def _name(self, entity: str, name: str, rank: int) -> None:
        if name:
            self.names.setdefault(entity, []).append((rank, name))


def _rank(relation: str) -> int | None:
    return 0 if _NAMING.fullmatch(relation) else 1 if _ALIASING.fullmatch(relation) else None


def _in_order(ranked: list[tuple[int, str]]) -> list[str]:
    """Names in other languages are left out, unless there are no others."""
    ranked = sorted(ranked, key=lambda entry: entry[0])
    return list(dict.fromkeys(name for rank, name in ranked if rank < 2 or ranked[0][0] == 2))


def _trimmed(cells: list[str]) -> list[str]:
    return cells[: max((at + 1 for at, cell in enumerate(cells) if cell), default=0)]
