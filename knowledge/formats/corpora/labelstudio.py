"""Label Studio's full JSON export. What an annotation kept, added or removed becomes verdicts."""

from typing import Any

from relmark.engine.errors import InputError, Location
from relmark.knowledge.formats.corpora import Format, without
from relmark.knowledge.formats.corpora.opennre import candidate, raw_text
from relmark.knowledge.formats.spans import Span
from relmark.knowledge.formats.values import integer, label, strings, typed
from relmark.knowledge.readers import LIMITS
from relmark.knowledge.text.records import Record

PREDICTED = "relmark"
"""The key in a task's data that keeps what was predicted: Label Studio may export only predictions' ids."""

_Links = dict[tuple[Span, Span], list[str]]


def _knows(row: dict[str, Any]) -> bool:
    full = isinstance(row.get("data"), dict) and ("annotations" in row or "predictions" in row)
    return full or ("annotation_id" in row and "annotator" in row)


def _convert(task: Any, place: Location) -> list[Record]:
    if "data" not in typed(task, dict, "a task") and "annotation_id" in task:
        hint = 'In Label Studio, export full JSON: choose "JSON".'
        raise InputError("this is a JSON-MIN export, which leaves out the relations", hint=hint)
    data = typed(task.get("data"), dict, "`data`")
    text = typed(data.get("text"), str, "`data.text`")
    exported = typed(data.get(PREDICTED, {}), dict, f"`data.{PREDICTED}`")
    annotations = _objects(task.get("annotations"))
    finished = [annotation for annotation in annotations if not annotation.get("was_cancelled")]
    if annotations and not finished:
        return []
    final: dict[str, Any] = max(reversed(finished), key=lambda a: bool(a.get("ground_truth")), default={})
    shown = _objects([final.get("prediction"), *_objects(task.get("predictions"))[::-1], exported])
    entities: dict[Span, dict[str, Any]] = {}
    predicted = _links(next((p for p in shown if p.get("result")), {}), entities)
    kept = _links(final, entities)
    own = tuple(_span(exported[key]) for key in "ht" if key in exported)
    rest = without(data, "text", "id", PREDICTED, "token", "tokens", "h", "t", "relation", "correct")

    def record(pair: tuple[Span, ...], **labels: Any) -> Record:
        fields = {"id": data["id"]} if "id" in data and pair == own else {}
        fields["text"] = text
        for key, span in zip("ht", pair, strict=True):
            fields[key] = dict(exported[key] if pair == own else entities[span])
        return candidate(fields | rest | labels, place)

    records = []
    for pair in predicted | kept:
        if not finished:
            records.append(record(pair, relation=predicted[pair]))
            records[-1].distant = True  # a program's guess, which must never pass for gold
            continue
        for relation in dict.fromkeys(predicted.get(pair, []) + kept.get(pair, [])):
            records.append(record(pair, relation=relation, correct=relation in kept.get(pair, [])))
    if not records and len(own) == 2:
        records.append(record(own, relation=exported.get("null")) if finished else record(own))
    return records or [raw_text(text, rest, place)]


def _objects(items: Any) -> list[dict[str, Any]]:
    return [item for item in items if isinstance(item, dict)] if isinstance(items, list) else []


def _span(entity: Any) -> Span:
    match entity:
        case {"pos": [start, end]} | {"start": start, "end": end}:
            return integer(start, "a region's start"), integer(end, "a region's end")
    raise InputError("a relation's region has no start and end")


def _links(annotation: dict[str, Any], entities: dict[Span, dict[str, Any]]) -> _Links:
    """The relations between each head and tail. Their regions are added to `entities`."""
    results = _objects(annotation.get("result"))
    if len(results) > LIMITS["pairs"]:
        raise InputError(f"a task may have at most {LIMITS['pairs']:,} regions and relations")
    regions = {
        label(r.get("id"), "a region's id"): r.get("value") for r in results if r.get("type") == "labels"
    }

    def region(link: dict[str, Any], key: str) -> Span:
        value = typed(regions.get(label(link.get(key), f"`{key}`")), dict, f"the region that `{key}` names")
        span, kinds = _span(value), strings(value.get("labels", []), "a region's labels")
        entities[span] = {"name": value.get("text"), "pos": list(span)} | (
            {"type": kinds[0]} if kinds else {}
        )
        return span

    links: _Links = {}
    for link in (result for result in results if result.get("type") == "relation"):
        pair = region(link, "from_id"), region(link, "to_id")
        relations = strings(link.get("labels") or [], "a relation's labels")
        if not relations:
            raise InputError(
                "a relation has no label", hint="Choose one for it in Label Studio's Relations panel."
            )
        direction = link.get("direction")
        for ends in (
            [pair[::-1]] if direction == "left" else [pair, pair[::-1]] if direction == "bi" else [pair]
        ):
            links.setdefault(ends, []).extend(relations)
    return links


FORMAT = Format("labelstudio", _convert, knows_row=_knows)
