import os
import subprocess
import sys

import pytest

from relmark.engine.errors import InputError
from relmark.knowledge.cache import Cache
from relmark.knowledge.parse import Parse
from relmark.knowledge.parsers import cached_parses, choose_parser, spacy_parser


def test_auto_remembers_a_failed_download_but_stanza_tries_again(stanza_site, tmp_path):
    fallback = "spacy" if spacy_parser.installed_model() else None
    assert [getattr(choose_parser("auto"), "name", None) for _ in range(2)] == [fallback] * 2
    assert len(stanza_site.requests) == 1

    with pytest.raises(InputError, match="cannot be downloaded"):
        choose_parser("stanza")
    assert len(stanza_site.requests) == 2

    os.utime(next(tmp_path.rglob("stanza-download-failed")), (0, 0))
    choose_parser("auto")
    assert len(stanza_site.requests) == 3


def test_with_no_model_at_all(stanza_site, monkeypatch):
    monkeypatch.setattr(spacy_parser, "MODELS", ())
    assert choose_parser("auto") is None
    assert choose_parser("none") is None
    with pytest.raises(InputError, match="spacy download"):
        choose_parser("spacy")
    with pytest.raises(InputError, match="Did you mean stanza"):
        choose_parser("stanz")


def test_choosing_imports_no_parser(stanza_site):
    script = "import sys, relmark.knowledge.parsers as p; p.choose_parser('auto'); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert {"spacy", "stanza", "torch", "nltk"}.isdisjoint(loaded.split())


def test_each_sentence_is_parsed_once_for_each_version(tmp_path):
    class OneWord:
        name, version = "one word", "1"

        def parse(self, texts):
            parsed.extend(texts)
            return [Parse([0], [len(t)], [t], ["X"], [-1], ["root"], [(0, len(t), "PER")]) for t in texts]

    parsed, parser, cache = [], OneWord(), Cache(tmp_path)
    cached_parses(parser, ["a", "bb", "a"], cache)
    again = cached_parses(parser, ["c", "bb"], cache)
    parser.version = "2"
    cached_parses(parser, ["a"], cache)
    assert parsed == ["a", "bb", "c", "a"]
    assert again == parser.parse(["c", "bb"])
