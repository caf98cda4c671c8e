"""Finding spaCy's English model, and fetching it the first time that it is needed.

spaCy's own command installs a model with pip, which many environments lack. A model is plain data, so
it is unpacked into the user's data folder instead, and the package's code is left out.
"""

import io
import os
import tempfile
import zipfile
from functools import cache
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

import platformdirs

from relmark.engine.errors import InputError
from relmark.knowledge.progress import log

if TYPE_CHECKING:
    from spacy.language import Language

MODELS = ("en_core_web_lg", "en_core_web_md", "en_core_web_sm")  # the best first; the last is fetched
_RELEASES = "https://github.com/explosion/spacy-models/releases/download"
_PATIENCE_SECONDS = 30


def best() -> tuple[str, str]:
    """The name and release of the best installed model or, with none installed, of the fetched one."""
    for name in MODELS:
        if find_spec(name):
            return name, metadata.version(name)
    _fetched(MODELS[-1])
    return MODELS[-1], _release()


@cache
def load(name: str) -> Language:
    import spacy

    return spacy.load(name if find_spec(name) else _fetched(name), exclude=["senter"])


def _release() -> str:
    """Each minor release of spaCy has its own models."""
    major, minor, *_ = metadata.version("spacy").split(".")
    return f"{major}.{minor}.0"


def _fetched(name: str) -> Path:
    """The model's folder, which appears whole or not at all."""
    folder = platformdirs.user_data_path("relmark") / "spacy" / f"{name}-{_release()}"
    if folder.exists():
        return folder
    import requests

    site = os.environ.get("RELMARK_SPACY_URL", _RELEASES).rstrip("/")
    url = f"{site}/{folder.name}/{folder.name}-py3-none-any.whl"
    log.warning("Downloading spaCy's English model to %s. This happens once.", folder)
    try:
        response = requests.get(url, timeout=_PATIENCE_SECONDS)
        response.raise_for_status()
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
            zipfile.ZipFile(io.BytesIO(response.content)).extractall(scratch)
            Path(scratch, name, folder.name).rename(folder)
    except (OSError, zipfile.BadZipFile) as error:
        if not folder.exists():  # else another run has fetched it meanwhile
            cause = f"spaCy's English model cannot be fetched from {url} ({type(error).__name__})"
            hint = (
                f"Install the package {name}, or name a mirror in RELMARK_SPACY_URL. "
                "To label by words alone, which is less accurate, use --parser none."
            )
            raise InputError(cause, hint=hint) from None
    return folder
