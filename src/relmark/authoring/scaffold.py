"""Making a new project."""

import os
from collections import Counter
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

from relmark.engine.errors import InputError, Location
from relmark.engine.files.disk import read_text, write_text
from relmark.job.inputs import Inputs, given, paths_in
from relmark.job.packs import DEFAULT, FOLDER, pack
from relmark.job.project import FILE, project_text
from relmark.knowledge.entities.kb import KnowledgeBase
from relmark.knowledge.entities.types import COARSE_TYPES
from relmark.knowledge.formats import schema_text
from relmark.knowledge.schema import Schema
from relmark.live import Workspace

_AGREEMENT = 0.8  # the share of a relation's typed entities that must have one type for it to be drafted


def init(inputs: Inputs, folder: str | Path = ".") -> list[Path]:
    """Write the settings, a drafted schema and rule files, and return their paths. Nothing is replaced."""
    folder, workspace = Path(folder), Workspace(inputs)
    schema = _with_types(workspace.schema, workspace.kb)
    workspace.bad_rows.check()
    settings = {
        setting.name: _relative(getattr(inputs, setting.name), setting.metadata["kind"], folder)
        for setting in fields(inputs)
        if getattr(inputs, setting.name) != setting.default
    }
    files = {"rules/mine.mln": read_text(FOLDER / "starter.txt"), "verdicts.jsonl": ""}
    if "rules" not in settings:
        relevant = (
            name for name in (*DEFAULT, "neural") if name != "nyt" or any("/" in r for r in schema.relations)
        )
        files |= {f"rules/{name}.mln": read_text(pack(name)) for name in relevant}
    if not given(inputs.relations):
        files["relations.tsv"], settings["relations"] = schema_text(schema), "relations.tsv"
    if "verdicts.jsonl" in settings.get("labels", []):
        del files["verdicts.jsonl"]
    settings["labels"] = list(dict.fromkeys([*settings.get("labels", []), "verdicts.jsonl"]))
    settings["rules"] = list(dict.fromkeys([*settings.get("rules", []), "rules"]))
    settings.setdefault("decisions", "decisions.jsonl")
    taken = (folder / "labels.jsonl").exists()
    files[FILE] = project_text(settings | {"out": "labelled.jsonl" if taken else "labels.jsonl"})
    for name in reversed(files):
        if (folder / name).exists():
            hint = "Make the project in another folder with --folder, or name this file as an input."
            raise InputError("exists already", Location(str(folder / name)), hint)
    for name, text in files.items():
        write_text(folder / name, text)
    return [folder / name for name in files]


def _relative(value: Any, kind: object, folder: Path) -> Any:
    def one(item: Any) -> str:
        if not paths_in(item):
            return str(item)
        relative = Path(os.path.relpath(item, folder))
        return (relative if relative.parts.count("..") <= 2 else Path(item).resolve()).as_posix()

    if kind == "paths":
        return [one(item) for item in (value if isinstance(value, list | tuple) else [value])]
    return one(value) if kind == "path" else value


def _with_types(schema: Schema, kb: KnowledgeBase) -> Schema:
    seen: dict[tuple[str, str], Counter[str]] = {}
    for head, relation, tail in kb.facts.triples[:: 1 + len(kb.facts.triples) // 100_000] if kb.types else ():
        for end, entity in (("head_types", head), ("tail_types", tail)):
            seen.setdefault((relation, end), Counter()).update(COARSE_TYPES.intersection(kb.types_of(entity)))
    relations = dict(schema.relations)
    for (name, end), counts in seen.items():
        for kind, count in counts.most_common(1):
            if (
                count >= _AGREEMENT * counts.total()
                and name in relations
                and not getattr(relations[name], end)
            ):
                drafted: dict[str, Any] = {end: (kind,)}
                relations[name] = replace(relations[name], **drafted)
    # Left open, exclusion is still settled by the labels that the user adds later.
    return Schema(relations, schema.exclusive or None, schema.null)
