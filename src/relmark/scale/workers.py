"""Where shards are labelled: on this machine, or on a Ray cluster."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from functools import partial
from importlib.util import find_spec
from typing import Protocol

from relmark.engine.errors import InputError
from relmark.knowledge.cores import on_all_cores
from relmark.knowledge.evidence.habits import Habits
from relmark.labelling.labeler import Labeler


class Workers(Protocol):
    def map[Item, Result](
        self, step: Callable[[Labeler, Item], Result], items: Iterable[Item]
    ) -> Iterator[Result]:
        """The results in the items' order, with only a few items taken ahead."""


@dataclass
class ThisMachine:
    labeler: Labeler

    def map[Item, Result](
        self, step: Callable[[Labeler, Item], Result], items: Iterable[Item]
    ) -> Iterator[Result]:
        """Models share out their own batches, which are more even. A user's code stays in this process."""
        plain = all(isinstance(source, Habits) for source in self.labeler.sources)
        run = on_all_cores if plain and not self.labeler.knowledge.tagger else map
        return run(partial(step, self.labeler), items)


def workers_for(labeler: Labeler, ray_address: str | None) -> AbstractContextManager[Workers]:
    if not ray_address:
        return nullcontext(ThisMachine(labeler))
    if not find_spec("ray"):
        raise InputError("--ray needs Ray", hint="Install relmark with its `ray` extra.")
    from relmark.scale.cluster import cluster

    return cluster(labeler, ray_address)
