"""Labelling again whenever an input is saved."""

import time
from collections.abc import Iterator
from pathlib import Path

from relmark.engine.errors import InputError
from relmark.job.inputs import Inputs
from relmark.labelling.neural_source import NeuralEvidence
from relmark.live import Workspace
from relmark.pipeline import Labels, check_output, write_labels
from relmark.training.weights import Training

_POLL_SECONDS = 0.05


def watch(inputs: Inputs, out: str | Path) -> Iterator[Labels | InputError]:
    """Yield new labels now and after each save, or the fault that leaves the last ones standing.

    After a change to rules alone, everything else stays in memory, the neural layer included.
    """
    check_output(Path(out), inputs)
    workspace, data = Workspace(inputs), _data_stamps(inputs)
    neural: NeuralEvidence | None = None
    while True:
        seen = _stamps(inputs)
        if data != (data := _data_stamps(inputs)):
            workspace, neural = Workspace(inputs), None
        try:
            workspace.reread_rules()
            training = Training(workspace, neural)
            neural = training.neural
            yield write_labels(workspace, training, out)
        except InputError as error:
            yield error
        while (now := _stamps(inputs)) == seen:
            time.sleep(_POLL_SECONDS)
        while True:  # an editor may save in several steps
            time.sleep(_POLL_SECONDS)
            if now == (now := _stamps(inputs)):
                break


def _stamps(inputs: Inputs, *settings: str) -> dict[Path, tuple[int, int]]:
    stamps = {}
    for path in inputs.files(*settings):
        try:
            status = path.stat()
        except OSError:
            continue
        if path.is_file() and not path.name.startswith(".") and not path.name.endswith("~"):
            stamps[path] = status.st_mtime_ns, status.st_size
    return stamps


def _data_stamps(inputs: Inputs) -> dict[Path, tuple[int, int]]:
    rules = _stamps(inputs, "rules")
    return {path: stamp for path, stamp in _stamps(inputs).items() if path not in rules}
