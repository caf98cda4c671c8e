"""Letting a language model answer about the labels in most doubt. This sends their passages away."""

import os
import re
import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
import orjson
import requests

from relmark.engine.errors import InputError
from relmark.job.answer_files import append_rows
from relmark.job.inputs import Inputs
from relmark.job.model_answers import FILE, answer_row, read_model_answers
from relmark.job.outputs import guard
from relmark.knowledge.progress import report
from relmark.knowledge.schema import Relation
from relmark.live import LiveProject
from relmark.neural.pretrained.hypotheses import fill, hypotheses

KEY = "RELMARK_JUDGE_KEY"
_TRIES, _LONGEST_WAIT = 4, 60
_MOST_NONSENSE = 5  # answers in a row
_MOST_TOKENS = 1000  # some models think before they answer
_INSTRUCTION = "Does the passage say that the statement is true? Use only the passage. Answer yes or no."


@dataclass(frozen=True)
class Judged:
    """How many answers were yes, no, or neither; the calls that they took; and the file that has them."""

    yes: int
    no: int
    unclear: int
    calls: int
    file: Path


@dataclass
class _Endpoint:
    """Every request counts against the `budget`, also one that fails."""

    url: str
    model: str
    budget: int
    timeout: float
    calls: int = 0

    def reply(self, prompt: str) -> str | None:
        """None if the budget runs out while the server is failing."""
        body: dict[str, Any] = {
            "model": self.model,
            "messages": [{"role": "user", "content": prompt}],
            "max_tokens": _MOST_TOKENS,
        }
        headers = {"Authorization": f"Bearer {os.environ[KEY]}"} if os.environ.get(KEY) else {}
        url = f"{self.url.rstrip('/').removesuffix('/chat/completions')}/chat/completions"
        for tried in count(1):
            self.calls, wait = self.calls + 1, 2.0 ** (tried - 1)
            try:
                # A redirect would take the text somewhere that the user did not name.
                response = requests.post(
                    url, json=body, headers=headers, timeout=self.timeout, allow_redirects=False
                )
            except (requests.Timeout, requests.ConnectionError) as error:
                fault = (
                    "does not answer in time" if isinstance(error, requests.Timeout) else "cannot be reached"
                )
            except requests.RequestException as error:
                raise InputError(f"the judge cannot be asked: {error}") from None
            else:
                if response.status_code == 200:
                    return _content(response)
                fault = f"answers {response.status_code}: {' '.join(response.text[:200].split())}"
                if response.status_code != 429 and response.status_code < 500:
                    raise InputError(f"the judge {fault}", hint=f"Check the URL, --judge-model and ${KEY}.")
                wait = (
                    float(after) if (after := response.headers.get("Retry-After", "")).isdecimal() else wait
                )
            if tried == _TRIES or (self.calls == tried == self.budget):
                raise InputError(f"the judge {fault}", hint="Its answers so far are saved.")
            if self.calls >= self.budget:
                break
            time.sleep(min(wait, _LONGEST_WAIT))
        return None


def judge(inputs: Inputs, url: str, model: str, budget: int = 20, timeout: float = 60) -> Judged:
    """Ask a language model about the labels in most doubt. No label is asked about twice.

    Its answers go to the `model_answers` file at once. A run that is given that file weighs them as evidence.

    Args:
        inputs: the job.
        url: an OpenAI-compatible endpoint, such as http://localhost:11434/v1. Its key, if it needs one, is
            read from $RELMARK_JUDGE_KEY.
        model: the model's name there.
        budget: the most calls to make.
        timeout: seconds to wait for each.
    """
    file = Path(inputs.model_answers or FILE)
    guard(file, (path for path in inputs.files() if path != file), "model_answers")
    endpoint, project = _Endpoint(url, model, budget, timeout), LiveProject(inputs)
    answers, nonsense = Counter[bool | None](), 0
    for row, relation in _doubtful(project, file):
        if endpoint.calls >= budget or (reply := endpoint.reply(_prompt(row, relation))) is None:
            break
        answer = _yes_or_no(reply)
        append_rows(file, [answer_row(row, relation.name, answer, model)])
        answers[answer] += 1
        report("Asking the judge", endpoint.calls, budget)
        if (nonsense := (nonsense + 1) * (answer is None)) == _MOST_NONSENSE:
            raise InputError(
                f"the judge answers neither yes nor no, but {reply[:80]!r}", hint="Try another model."
            )
    return Judged(answers[True], answers[False], answers[None], endpoint.calls, file)


def _doubtful(project: LiveProject, file: Path) -> Iterator[tuple[dict[str, Any], Relation]]:
    """An answer moves only its own label, so it is worth most where that is nearest the threshold."""
    asked, labeler = set(read_model_answers(file)), project.labeler
    weighed = labeler.weigh(shard := labeler.find(next(project.job.corpus.shards())))
    labels = weighed.labels.filter(weighed.problem.is_real & ~weighed.labels["settled"].to_numpy())
    margins = np.abs(labels["probability"].to_numpy() - labeler.threshold)
    for label in labels.take(np.argsort(margins, kind="stable")).to_pylist():
        if (subject := (int(shard.keys[label["cand"]]), label["rel"])) not in asked:
            asked.add(subject)
            yield (
                orjson.loads(shard.table["row"][label["cand"]].as_py()),
                project.job.schema.relations[label["rel"]],
            )


def _prompt(row: dict[str, Any], relation: Relation) -> str:
    head, tail = (row[end].get("entity", row[end]["name"]) for end in "ht")
    statement = fill(next(iter(hypotheses(relation)), f"{{head}} {relation.name} {{tail}}."), head, tail)
    return f"Passage: {row['text']}\n\nStatement: {statement}\n\n{_INSTRUCTION}"


def _content(response: requests.Response) -> str:
    try:
        return str(response.json()["choices"][0]["message"]["content"] or "")
    except LookupError, TypeError, ValueError:
        raise InputError(
            "the judge's reply is no chat completion", hint="The URL usually ends in /v1."
        ) from None


def _yes_or_no(reply: str) -> bool | None:
    found = re.match(
        r"\W*(?:answer\W+)?(yes|no)\s*(?:$|[^\w\s/])", reply.rpartition("</think>")[2], re.I | re.M
    )
    return found[1].lower() == "yes" if found else None
