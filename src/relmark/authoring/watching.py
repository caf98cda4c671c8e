"""Labelling again whenever an input is saved."""

import time
from collections.abc import Iterator
from pathlib import Path

from relmark.engine.errors import InputError
from relmark.job.inputs import Inputs
from relmark.live import LiveProject
from relmark.runs.labels import Destination, Labels

_POLL_SECONDS = 0.05


def watch(inputs: Inputs, out: str | Path) -> Iterator[Labels | InputError]:
    """Yield new labels now and after each save, or the fault that leaves the last ones standing.

    After a change to rules alone, everything else stays in memory, the neural layer included.

    Args:
        inputs: the job, whose files are watched.
        out: the file of labels, written anew each time.
    """
    Destination(out, inputs.files())  # no save can mend a fault in this
    project = LiveProject(inputs)
    while True:
        try:
            yield project.label(out)
        except InputError as error:
            yield error
        while not project.refresh():
            time.sleep(_POLL_SECONDS)
        time.sleep(_POLL_SECONDS)
        while project.refresh():  # an editor may save in several steps
            time.sleep(_POLL_SECONDS)
