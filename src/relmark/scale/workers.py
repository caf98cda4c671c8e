"""Where shards are labelled: in this process, or on a Ray cluster."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from importlib.util import find_spec
from typing import Protocol

from relmark.engine.errors import InputError
from relmark.labelling.labeler import Labeler


class Workers(Protocol):
    def map[Item, Result](
        self, step: Callable[[Labeler, Item], Result], items: Iterable[Item]
    ) -> Iterator[Result]:
        """The results in the items' order, with only a few items taken ahead."""


@dataclass
class ThisProcess:
    labeler: Labeler

    def map[Item, Result](
        self, step: Callable[[Labeler, Item], Result], items: Iterable[Item]
    ) -> Iterator[Result]:
        return (step(self.labeler, item) for item in items)


def workers_for(labeler: Labeler, ray_address: str | None) -> AbstractContextManager[Workers]:
    if not ray_address:
        return nullcontext(ThisProcess(labeler))
    if not find_spec("ray"):
        raise InputError("--ray needs Ray", hint="Install relmark with its `ray` extra.")
    from relmark.scale.cluster import cluster

    return cluster(labeler, ray_address)
