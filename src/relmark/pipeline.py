"""The two main jobs: train a model, and label a corpus."""

import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import orjson
import pyarrow as pa

from relmark.engine.errors import InputError, Location
from relmark.engine.files.disk import refuse_overwriting
from relmark.job.bulk import collecting_rarely
from relmark.job.inputs import MODEL_SETTINGS, Inputs, readable
from relmark.job.rulebook import Rulebook, concluded_relation
from relmark.knowledge.predicates import load_predicates
from relmark.labelling.labeler import Labeler
from relmark.labelling.model import MODEL_FILES, Model, refuse_replacing
from relmark.live import Workspace
from relmark.neural.values import Findings
from relmark.runs.evaluation import Scores
from relmark.runs.record import Run, record_file, writing
from relmark.runs.summary import Summary
from relmark.scale.streaming import Stream
from relmark.training.weights import HeldOut, Training


@dataclass(frozen=True)
class Trained:
    """`scores` are cross-validated by entity pair, and None where there were no labels to learn from."""

    model: Model
    scores: Scores | None


@dataclass(frozen=True)
class Labels:
    """`run` is what `explain`, `diff` and `report` take."""

    path: Path
    summary: Summary
    run: Run
    _scratch: object = None  # a temporary folder, which lasts as long as this does

    def previous(self) -> Run | None:
        """The run that wrote this output the time before."""
        record = record_file(self.path, previous=True)
        return Run(record) if record.exists() else None

    def rows(self) -> list[dict[str, Any]]:
        return [orjson.loads(line) for line in self.path.read_bytes().splitlines()]

    def to_arrow(self) -> pa.Table:
        rows = self.rows()
        columns = {
            name: [row.get(name) for row in rows] for name in dict.fromkeys(k for r in rows for k in r)
        }
        return pa.table({name: _column(values) for name, values in columns.items()})

    def to_pandas(self) -> Any:
        return self.to_arrow().to_pandas()


def _column(values: list[Any]) -> pa.Array:
    try:
        return pa.array(values)
    except pa.ArrowException, OverflowError:  # a field of mixed types, such as ids, becomes text
        return pa.array([v if v is None or isinstance(v, str) else orjson.dumps(v).decode() for v in values])


def train(inputs: Inputs, folder: str | Path | None = None) -> Trained:
    """Learn rule weights, and the neural layer, from whatever supervision the inputs hold."""
    if folder:
        refuse_replacing(Path(folder))
        for name in Path(folder).glob("*"):
            if name.name in MODEL_FILES:
                refuse_overwriting(name, inputs.files())
    training = Training(Workspace(inputs))
    held_out = training.cross_validate()
    trained = Trained(training.model(), held_out.scores if held_out else None)
    if folder:
        trained.model.save(folder)
        training.workspace.bad_rows.write(_beside(Path(folder).resolve()))
    return trained


@collecting_rarely()
def label(inputs: Inputs, out: str | Path | None = None, model: Model | str | Path | None = None) -> Labels:
    """Label the corpus with a saved model or, given none, with one trained from the same inputs."""
    if out:
        check_output(Path(out), inputs, model)
    workspace = open_workspace(inputs, model)
    return write_labels(workspace, workspace.model or Training(workspace), out)


def open_workspace(inputs: Inputs, model: Model | str | Path | None = None) -> Workspace:
    if isinstance(model, str | Path):
        model = Model.load(model, load_predicates(map(readable, inputs.predicates)))
    if model:
        for name in MODEL_SETTINGS:
            if getattr(inputs, name) is not getattr(Inputs, name):
                cause = (
                    f"a saved model brings its own rules, schema and neural layer, so `{name}` cannot be set"
                )
                raise InputError(cause, hint="Edit the model's files, or train again.")
        if model.neural and not inputs.neural:
            cause = "the model's weights were learned with the neural layer, and do not hold without it"
            raise InputError(cause, hint="Leave out --no-neural, or train with it.")
    workspace = Workspace(inputs, model)
    workspace.read_all()
    return workspace


def check_output(out: Path, inputs: Inputs, model: object = None) -> None:
    if out.is_dir():
        raise InputError("is a folder", Location(str(out)), "Name a file, such as labels.jsonl.")
    if out.suffix == ".mln" or out.name == "relmark.toml":
        raise InputError("is no name for labels", Location(str(out)), "Name a file, such as labels.jsonl.")
    read = [*inputs.files(), *(Path(model).glob("*") if isinstance(model, str | Path) else ())]
    for path in (out, _beside(out)):
        refuse_overwriting(path, read)


def labeler_for(workspace: Workspace, model: Model) -> Labeler:
    rulebook = workspace.rulebook if workspace.model else Rulebook(model.program)
    all_pairs = not workspace.kb or bool(model.open_relations) or rulebook.reaches_beyond_kb
    inputs = workspace.inputs
    return Labeler(
        workspace.knowledge,
        rulebook,
        model.neural,
        workspace.judgements,
        model.open_relations,
        all_pairs,
        inputs.threshold,
        inputs.seed,
        workspace.memos.setdefault("labelling", {}),
        # While rules are being edited, any label may come within reach, and no model should have to load.
        frugal=bool(workspace.model) or inputs.fast,
    )


@collecting_rarely()
def write_labels(workspace: Workspace, source: Model | Training, out: str | Path | None) -> Labels:
    model, held_out = (
        (source, None) if isinstance(source, Model) else (source.model(), source.cross_validate())
    )
    path = Path(out or "")
    kept = bool(out) and (path.is_file() or not path.exists())  # a pipe has nothing beside it
    scratch = None if kept else tempfile.TemporaryDirectory(prefix="relmark-")
    home = Path(scratch.name) / "labels.jsonl" if scratch else path
    labeler = labeler_for(workspace, model)
    with writing(path if out else home, record_file(home)) as writer:
        summary = Stream(workspace, labeler, writer).label()
        writer.finish(run_manifest(workspace, labeler, held_out) | {"summary": summary.to_json()})
    workspace.bad_rows.write(_beside(path if kept else Path("labels.jsonl")))
    return Labels(path if out else home, summary, Run(record_file(home)), scratch)


def _findings(findings: Findings) -> dict[str, Any]:
    return {
        "rules": [vars(rule) for rule in findings.rules],
        "graph": [list(edge) for edge in findings.graph],
    }


def _beside(output: Path) -> Path:
    return output.with_name(f"{output.stem}.invalid.jsonl")


def run_manifest(workspace: Workspace, labeler: Labeler, held_out: HeldOut | None = None) -> dict[str, Any]:
    schema, weights = workspace.schema, {rule.name: rule.weight for rule in labeler.rulebook.program.rules}
    written = (rule for rule in workspace.rulebook.program.rules if not rule.template)
    return {
        "relations": list(schema.relations),
        "exclusive": bool(schema.exclusive),
        "null": schema.null or "NA",
        "threshold": labeler.threshold,
        "parser": workspace.parser.name if workspace.parser else "none",
        "scores": held_out and held_out.scores.micro.row(),
        "held_out": held_out
        and {
            "rows": held_out.scores.rows(),
            "probability": held_out.probability.round(4).tolist(),
            "truth": held_out.truth.tolist(),
        },
        "rules": {
            r.name: {
                "formula": str(r.formula),
                "weight": weights.get(r.name, 0),
                "relation": concluded_relation(r),
            }
            for r in written
        },
        "findings": _findings(labeler.neural.findings) if labeler.neural else None,
    }
