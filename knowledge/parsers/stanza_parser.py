"""Stanza's English models, which are trained on Universal Dependencies: the accurate choice."""

import os
import re
import zipfile
from collections.abc import Iterable, Sequence
from functools import cached_property
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import orjson
import platformdirs

from relmark.engine.errors import InputError, Location
from relmark.knowledge.cache import digest
from relmark.knowledge.parsers.universal import REVISION, from_columns
from relmark.knowledge.parsers.words import Words, parse_in_pieces
from relmark.knowledge.progress import log
from relmark.knowledge.text.parse import Parse

_PROCESSORS = ("pos", "lemma", "depparse", "ner")
_INDEX_URL = "https://raw.githubusercontent.com/stanfordnlp/stanza-resources/main"
_CONNECT_SECONDS = 3
_HOW_TO_INSTALL = "Install relmark with its `stanza` extra, which caps torch, or use --parser spacy."
_HOW_TO_DOWNLOAD = (
    """Run python -c "import stanza; stanza.download('en')" when online, or use --parser spacy."""
)


def _resources_version() -> str:
    """Read from Stanza's source, since importing it loads torch, which takes seconds."""
    source = Path(str(metadata.distribution("stanza").locate_file("stanza/_version.py"))).read_text("utf-8")
    shipped: str = re.findall(r"__resources_version__\s*=\s*['\"](.+?)['\"]", source)[0]
    return os.environ.get("STANZA_RESOURCES_VERSION", shipped)


def _folders() -> list[Path]:
    """Where Stanza keeps models: today's place, and that of its older releases."""
    if chosen := os.environ.get("STANZA_RESOURCES_DIR"):
        return [Path(chosen)]
    cache = platformdirs.user_cache_path("stanza", "StanfordNLP", _resources_version())
    return [cache / "resources", Path.home() / "stanza_resources"]


def _model_files(folder: Path) -> dict[Path, str]:
    """The files that the English pipeline needs, each with its processor. Empty unless all are there."""
    files = {}
    try:
        english = orjson.loads((folder / "resources.json").read_bytes())["en"]
        for processor, package in english["packages"]["default"].items():
            if processor in _PROCESSORS:
                needs = english[processor][package].get("dependencies", [])
                for kind, name in [
                    (processor, package),
                    *((need["model"], need["package"]) for need in needs),
                ]:
                    files[folder / "en" / kind / f"{name}.pt"] = processor
    except OSError, ValueError, KeyError, TypeError, AttributeError:  # older releases had other layouts
        return {}
    return files if all(file.is_file() for file in files) else {}


def _installed_folder() -> Path | None:
    return next((folder for folder in _folders() if _model_files(folder)), None)


def _download() -> Path:
    """Fetch the English models, and say where they are."""
    import requests

    folder = _folders()[0]
    index = f"{os.environ.get('STANZA_RESOURCES_URL', _INDEX_URL)}/resources_{_resources_version()}.json"
    try:
        # Stanza's own request has no time limit, and comes only after it has loaded torch.
        requests.head(index, timeout=_CONNECT_SECONDS).raise_for_status()
        import stanza

        log.warning("Downloading Stanza's English models to %s. This happens once.", folder)
        stanza.download("en", str(folder), processors=",".join(("tokenize", *_PROCESSORS)), verbose=False)
    except Exception as error:  # Stanza passes on the errors of several HTTP libraries
        cause = f"Stanza's English models cannot be downloaded ({type(error).__name__})"
        raise InputError(cause, hint=_HOW_TO_DOWNLOAD) from error
    return folder


def _check_loadable(checkpoints: Iterable[Path]) -> None:
    """From 2.16, torch loads its old format only as a pickle, which could run code."""
    torch = metadata.version("torch")
    refuses_old = [int(part) for part in torch.split(".")[:2]] >= [2, 16]
    if refuses_old and not all(map(zipfile.is_zipfile, checkpoints)):
        raise InputError(f"torch {torch} cannot load Stanza's models safely", hint=_HOW_TO_INSTALL)


class StanzaParser:
    name = "stanza"

    def __init__(self) -> None:
        if not find_spec("stanza"):
            raise InputError("Stanza is not installed", hint=_HOW_TO_INSTALL)
        folder = _installed_folder() or _download()
        files = _model_files(folder)
        if not files:
            raise InputError("lacks some of Stanza's English models", Location(str(folder)), _HOW_TO_DOWNLOAD)
        _check_loadable(files)
        self._folder = folder
        self._processors = [processor for processor in _PROCESSORS if processor in files.values()]
        models = digest([(file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in sorted(files)])
        self.version = f"stanza {metadata.version('stanza')}, models {models.hex()[:12]}, r{REVISION}"

    def parse(self, texts: Sequence[str]) -> list[Parse]:
        return parse_in_pieces(texts, self._parse)

    @cached_property
    def _pipeline(self) -> Any:
        import stanza

        return stanza.Pipeline(
            "en",
            dir=str(self._folder),
            processors=",".join(["tokenize", *self._processors]),
            tokenize_pretokenized=True,
            download_method=None,  # or it fetches its index on every start
            verbose=False,
        )

    def _parse(self, sentences: list[Words]) -> list[Parse]:
        document = self._pipeline([words.forms for words in sentences])
        return [_read(parsed, words) for parsed, words in zip(document.sentences, sentences, strict=True)]


def _read(sentence: Any, words: Words) -> Parse:
    return from_columns(
        words.starts,
        words.ends,
        [word.lemma or word.text for word in sentence.words],
        [word.upos for word in sentence.words],
        [word.head - 1 for word in sentence.words],
        [word.deprel for word in sentence.words],
        [
            (words.starts[name.words[0].id - 1], words.ends[name.words[-1].id - 1], name.type)
            for name in sentence.ents
        ],
    )
