import json
import os
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import platformdirs
import pytest
from click.testing import CliRunner

import relmark
from relmark.cli import main
from relmark.knowledge import cores

EXAMPLE = Path(__file__).parent.parent / "example"
RAY_HAS_RUN = pytest.StashKey[bool]()


def pytest_collection_modifyitems(items):
    """A process in which Ray has run cannot fork safely, so its tests come last."""
    items.sort(key=lambda item: item.path.name == "test_cluster.py")


def pytest_runtest_setup(item):
    if item.path.name == "test_cluster.py":
        item.config.stash[RAY_HAS_RUN] = True


@pytest.fixture(autouse=True)
def private_cache(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("RELMARK_CACHE", str(tmp_path_factory.getbasetemp() / "relmark-cache"))
    settings = tmp_path_factory.mktemp("settings")
    monkeypatch.setattr(platformdirs, "user_config_path", lambda _: settings)


@pytest.fixture(scope="session")
def require():
    """Skip a test whose tool is missing; but CI installs every tool, so there that is a failure."""

    def check(present, what):
        if not present:
            (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{what} is not installed")

    return check


@pytest.fixture(scope="session")
def needs_spacy(require):
    """Tests fetch nothing but from their own servers, so the model has to be installed."""
    require(find_spec("en_core_web_sm"), "spaCy's en_core_web_sm")


@pytest.fixture
def two_cores(monkeypatch, request):
    """Work of any size is shared between two workers."""
    for name in ("ray", "grpc"):  # other tests import them, which alone does no harm
        monkeypatch.delitem(sys.modules, name, raising=False)
    if request.config.stash.get(RAY_HAS_RUN, False) or not cores._may_fork():
        pytest.skip("this process cannot fork")
    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    monkeypatch.setattr(cores, "_WORTH_SHARING", 0)


@pytest.fixture
def pracmln(tmp_path, require):
    """Run jobs in the real pracmln; `engine/pracmln_driver.py` says what a job is."""
    tests = Path(__file__).parent
    environment = tests.parent / ".venv-pracmln"
    require((environment / "ready").exists(), "pracmln (.ci/pracmln.sh)")

    def run(jobs):
        command = [environment / "bin/python", tests / "engine/pracmln_driver.py", "results.json"]
        own = dict.fromkeys(["XDG_DATA_HOME", "XDG_DATA_DIRS", "MPLCONFIGDIR"], str(environment / "share"))
        subprocess.run(
            command, input=json.dumps(jobs).encode(), check=True, cwd=tmp_path, env=os.environ | own
        )
        return json.loads((tmp_path / "results.json").read_text())

    return run


@pytest.fixture
def here(tmp_path, monkeypatch):
    """Work in an empty folder. `here(name, content)` writes text, or rows as JSON lines."""
    monkeypatch.chdir(tmp_path)

    def write(name, content):
        text = content if isinstance(content, str) else "".join(json.dumps(row) + "\n" for row in content)
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text, "utf-8")
        return Path(name)

    return write


@pytest.fixture
def example(here):
    """The bundled example's inputs, copied to the working folder, without the neural layer."""
    shutil.copytree(EXAMPLE, "example")
    files = {"kb": "kb.tsv", "types": "types.tsv", "labels": "verdicts.jsonl", "parses": "parses.conllu"}
    paths = {name: Path("example", file) for name, file in files.items()}
    return relmark.Inputs(Path("example/corpus.txt"), neural=False, **paths)


@pytest.fixture
def project(example):
    relmark.init(example)
    return relmark.Project.find().inputs()


@pytest.fixture
def cli():
    def run(*words, status=0):
        result = CliRunner().invoke(main, list(map(str, words)), catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    return run


@pytest.fixture
def row():
    """An OpenNRE row from a text with [head] and {tail} marked in it."""

    def make(marked, **fields):
        text = marked.translate(dict.fromkeys(map(ord, "[]{}")))
        for end, (opening, closing) in {"h": "[]", "t": "{}"}.items():
            start, stop = (
                sum(c not in "[]{}" for c in marked[: marked.index(m)]) for m in (opening, closing)
            )
            fields[end] = {"name": text[start:stop], "pos": [start, stop]}
        return {"text": text, **fields}

    return make
