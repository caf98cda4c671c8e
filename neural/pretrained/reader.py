"""Asks a natural language inference model whether a sentence states a relation."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from relmark.engine.errors import InputError
from relmark.knowledge.cache import Cache
from relmark.knowledge.schema import Relation
from relmark.knowledge.text.records import Candidate
from relmark.neural.pretrained.hypotheses import fill, hypotheses
from relmark.neural.pretrained.models import MAX_TOKENS, Transformer, identity, number_format
from relmark.neural.pretrained.window import window

_FORMAT = 2


class Readings(NamedTuple):
    """For each pair of texts: two log-odds, and the vector from which the model read them."""

    entails: NDArray[np.float32]
    contradicts: NDArray[np.float32]
    vectors: NDArray[np.float32]


class Reader:
    """The model is loaded only if the cache lacks an answer."""

    def __init__(self, name: str, precision: str) -> None:
        self.name, self.precision = name, precision

    def stated(
        self, claims: Sequence[tuple[Candidate, Relation]], most: int, context: int, cache: Cache
    ) -> Readings:
        """Judges each claim by the mean over the first `most` of its relation's hypotheses."""
        sentences = {relation: hypotheses(relation)[:most] for relation in {r for _, r in claims}}
        pairs, starts = list[tuple[str, str]](), []
        for candidate, relation in claims:
            text, head, tail = window(candidate, context)
            names = text[slice(*head)], text[slice(*tail)]
            starts.append(len(pairs))
            pairs += [(text, fill(sentence, *names)) for sentence in sentences[relation]]
        judged = self.judge(pairs, cache, "Checking entailment")
        if not pairs:
            return judged
        counts = np.diff([*starts, len(pairs)]).astype(np.float32)
        return Readings._make((np.add.reduceat(part, starts).T / counts).T for part in judged)

    def judge(self, pairs: Sequence[tuple[str, str]], cache: Cache, task: str) -> Readings:
        """Judges each (premise, hypothesis)."""
        if not pairs:
            return Readings(np.zeros(0, np.float32), np.zeros(0, np.float32), np.zeros((0, 0), np.float32))
        version = [_FORMAT, identity(self.name), number_format(self.precision)]
        version += [self.precision] * (self.precision == "eight-bit")  # see `Transformer`
        ordered = sorted(set(pairs), key=lambda pair: (len(pair[0]) + len(pair[1]), pair))  # fuller batches
        entries = cache.each("entailment", version, ordered, self._compute, task=task)
        found = dict(zip(ordered, entries, strict=True))
        table = np.frombuffer(b"".join(found[pair] for pair in pairs), np.float16).reshape(len(pairs), -1)
        numbers = table.astype(np.float32)
        return Readings(numbers[:, 0], numbers[:, 1], numbers[:, 2:])

    @cached_property
    def _transformer(self) -> Transformer:
        return Transformer(self.name, self.precision, task="pairs")

    def _compute(self, pairs: list[tuple[str, str]]) -> list[bytes]:
        model = self._transformer
        classes = {name.lower()[:6]: index for index, name in model.model.config.id2label.items()}
        if "entail" not in classes or len(classes) < 2:
            hint = "Choose a model trained for natural language inference, or run with --no-neural."
            raise InputError(f"the model {self.name} has no class named entailment", hint=hint)
        premises, claims = map(list, zip(*pairs, strict=True))
        tokens = model.tokenizer(premises, claims, truncation=True, max_length=MAX_TOKENS)
        entries = [b""] * len(pairs)
        for rows, output in model.run(tokens, output_hidden_states=True):
            logits = output.logits.float().cpu().numpy()
            odds = [_log_odds(logits, classes.get(name)) for name in ("entail", "contra")]
            table = np.column_stack([*odds, _summary(output).float().cpu().numpy()])
            for row, entry in zip(rows, table.astype(np.float16), strict=True):
                entries[row] = entry.tobytes()
        return entries


def _summary(output: Any) -> Any:
    """The vectors that the classes were read from: an encoder's first, or a decoder's last."""
    if "decoder_hidden_states" in output:
        return output.decoder_hidden_states[-1][:, -1]
    return output.hidden_states[-1][:, 0]


def _log_odds(logits: NDArray[np.float32], column: int | None) -> NDArray[np.float32]:
    """A model with only two classes never finds a contradiction."""
    if column is None:
        return np.full(len(logits), -np.inf, np.float32)
    odds: NDArray[np.float32] = logits[:, column] - np.logaddexp.reduce(np.delete(logits, column, 1), 1)
    return odds
