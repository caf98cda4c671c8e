import subprocess
import sys

import pytest

from relmark.engine.errors import InputError
from relmark.knowledge.cache import Cache
from relmark.knowledge.parsers import cached_parses, choose_parser, spacy_model, stanza_parser
from relmark.knowledge.text.parse import Parse


def test_the_default_is_spacy_and_never_nothing(site, monkeypatch):
    monkeypatch.setattr(spacy_model, "find_spec", lambda _: None)
    with pytest.raises(InputError, match=r"(?s)cannot be fetched.*--parser none"):
        choose_parser("auto")
    assert choose_parser("none") is None
    with pytest.raises(InputError, match="Did you mean stanza"):
        choose_parser("stanz")


def test_stanza_without_its_extra_names_it(monkeypatch):
    monkeypatch.setattr(stanza_parser, "find_spec", lambda _: None)
    with pytest.raises(InputError, match="`stanza` extra"):
        choose_parser("stanza")


def test_choosing_imports_no_parser(site, needs_spacy):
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
