"""A trained model, and its folder of plain files."""

import shutil
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import orjson

from relmark.engine.errors import InputError, Location
from relmark.engine.files.disk import read_text, write_bytes
from relmark.engine.logic.program import Program
from relmark.job.rulebook import declarations, read_rules
from relmark.knowledge.cache import digest
from relmark.knowledge.entities.kb import KnowledgeBase
from relmark.knowledge.formats import Facts, read_schema, schema_text
from relmark.knowledge.predicates import BUILT_IN
from relmark.knowledge.predicates.definition import Predicate
from relmark.knowledge.schema import Schema
from relmark.labelling.neural_source import NeuralEvidence

FORMAT = 1
MANIFEST, RULES, SCHEMA, KB = "model.json", "rules.mln", "relations.tsv", "kb.json"
NEURAL_STATE, NEURAL_TENSORS = "neural.json", "neural.safetensors"
MODEL_FILES = (MANIFEST, RULES, SCHEMA, KB, NEURAL_STATE, NEURAL_TENSORS)
_EDITABLE = (RULES, SCHEMA)


@dataclass(frozen=True)
class Model:
    """`open_relations` were taught by examples. `kb` serves where a later run names no other."""

    program: Program
    schema: Schema
    kb: KnowledgeBase
    parser: str
    open_relations: list[str]
    neural: NeuralEvidence | None

    def save(self, folder: str | Path) -> None:
        """Replace the folder whole. The model that was there stays loadable until the new one is."""
        folder = Path(folder).resolve()
        refuse_replacing(folder)
        files = self._files()
        try:
            folder.parent.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(prefix=f".{folder.name}.", dir=folder.parent) as scratch:
                new, old = Path(scratch) / "new", _set_aside(folder)
                if _current(folder).exists():  # the user's own files in the folder stay
                    shutil.copytree(_current(folder), new, symlinks=True, ignore=lambda *_: MODEL_FILES)
                new.mkdir(exist_ok=True)
                for name, content in files.items():
                    write_bytes(new / name, content)
                if folder.exists():
                    shutil.rmtree(old, ignore_errors=True)
                    folder.rename(old)
                new.rename(folder)
                shutil.rmtree(old, ignore_errors=True)
        except OSError as error:
            raise InputError(f"cannot be written: {error.strerror or error}", Location(str(folder))) from None

    @classmethod
    def load(cls, folder: str | Path, predicates: Mapping[str, Predicate] = BUILT_IN) -> Model:
        """Nothing in the folder is run. Predicates of the user's own must be passed again."""
        folder = _current(Path(folder))
        manifest = _manifest(folder)
        try:
            stored = orjson.loads(read_text(folder / KB))
            kb = KnowledgeBase(
                Facts([(h, r, t) for h, r, t in stored["triples"]], stored["names"]), stored["types"]
            )
            neural = None
            if manifest["neural"]:
                neural = NeuralEvidence(
                    (folder / NEURAL_STATE).read_bytes(), (folder / NEURAL_TENSORS).read_bytes()
                )
            for name, expected in manifest["digests"].items():
                if (
                    name in MODEL_FILES
                    and name not in _EDITABLE
                    and digest((folder / name).read_bytes()).hex() != expected
                ):
                    raise ValueError(f"{name} is not as it was saved")
            program, schema = read_rules([folder / RULES], predicates), read_schema(folder / SCHEMA)
            return cls(program, schema, kb, str(manifest["parser"]), list(manifest["open_relations"]), neural)
        except (OSError, KeyError, TypeError, ValueError) as error:
            raise InputError(
                f"the model is damaged: {error}", Location(str(folder)), "Train it again."
            ) from None

    def _files(self) -> dict[str, bytes]:
        built_in = set(declarations(BUILT_IN))
        own = {
            name: declared for name, declared in self.program.declarations.items() if declared not in built_in
        }
        facts = self.kb.facts
        files = {
            RULES: Program(own, self.program.rules).text().encode(),
            SCHEMA: schema_text(self.schema).encode(),
            KB: orjson.dumps({"triples": facts.triples, "names": facts.names, "types": self.kb.types}),
        }
        if self.neural:
            files |= {NEURAL_STATE: self.neural.state, NEURAL_TENSORS: self.neural.tensors}
        manifest = {
            "format": FORMAT,
            "parser": self.parser,
            "neural": self.neural is not None,
            "open_relations": self.open_relations,
            "digests": {name: digest(content).hex() for name, content in files.items()},
        }
        return files | {MANIFEST: orjson.dumps(manifest, option=orjson.OPT_INDENT_2)}


def refuse_replacing(folder: Path) -> None:
    """Only an empty folder, or a model as it was saved, may be replaced."""
    folder = _current(folder)
    if not folder.exists() or (folder.is_dir() and not any(folder.iterdir())):
        return
    if not (folder / MANIFEST).is_file():
        raise InputError("exists, and is not a model", Location(str(folder)), "Choose a new folder.")
    saved = _manifest(folder).get("digests", {})
    for name in _EDITABLE:
        if (folder / name).exists() and digest((folder / name).read_bytes()).hex() != saved.get(name):
            hint = "Train into another folder, or move your edited file out of this one."
            raise InputError(
                "has been edited, and training would replace it", Location(str(folder / name)), hint
            )


def _set_aside(folder: Path) -> Path:
    return folder.with_name(f".{folder.name}.previous")


def _current(folder: Path) -> Path:
    """A save that was killed between its two renames has left the earlier model set aside."""
    return _set_aside(folder) if not folder.exists() and _set_aside(folder).exists() else folder


def _manifest(folder: Path) -> dict[str, Any]:
    where = Location(str(folder / MANIFEST))
    if not (folder / MANIFEST).is_file():
        raise InputError("there is no model here", Location(str(folder)), "Make one with `relmark train`.")
    try:
        manifest: dict[str, Any] = orjson.loads(read_text(folder / MANIFEST))
        version = manifest["format"]
    except KeyError, TypeError, ValueError:
        raise InputError("this is not a model's manifest", where) from None
    if version != FORMAT:
        raise InputError(
            f"the model has format {version}; this release reads {FORMAT}", where, "Upgrade relmark."
        )
    return manifest
