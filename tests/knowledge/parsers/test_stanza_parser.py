"""The adapter against the real `stanza.Pipeline`, on tiny models trained on the example's parses."""

import hashlib
import json
import shutil
import subprocess
import sys
import tempfile
from importlib import metadata
from pathlib import Path

import platformdirs
import pytest

from relmark import InputError
from relmark.knowledge.cache import digest
from relmark.knowledge.parsers import choose_parser
from relmark.knowledge.parsers.conllu import format_conllu, read_conllu

pytest.importorskip("stanza", reason="`make test-stanza` runs these, with the `stanza` extra")

PARSES = Path(__file__).parents[3] / "example" / "parses.conllu"
SENTENCES = list(read_conllu(PARSES.read_text("utf-8").split("\n"), "example"))[:12]
TEXTS = [text for text, *_ in SENTENCES]


def entity_tag(misc):
    return misc.split("|")[0].removeprefix("NER=") if misc.startswith("NER=") else "O"


def train(folder):
    """Let each model learn a dozen sentences by heart, so that the test can tell what it should say."""
    from stanza.models import lemmatizer, ner_tagger, parser, tagger

    blocks = [format_conllu(text, parse) for text, parse, *_ in SENTENCES]
    treebank, names = folder / "train.conllu", folder / "train.json"
    treebank.write_text("".join(blocks), "utf-8")
    rows = [[line.split("\t") for line in block.strip().split("\n")[1:]] for block in blocks]
    names.write_text(
        json.dumps([[{"text": row[1], "ner": entity_tag(row[9])} for row in each] for each in rows])
    )

    small = "--no_pretrain --no_char --hidden_dim 32 --word_emb_dim 32 --num_layers 1"
    steps = "--max_steps 100 --eval_interval 100 --optim adam --lr 0.02 --dropout 0 --word_dropout 0"
    syntax = f"{small} {steps} --deep_biaff_hidden_dim 32 --word_cutoff 0 --augment_nopunct 0"
    for processor, module, data, options in [
        ("pos", tagger, treebank, syntax),
        ("lemma", lemmatizer, treebank, "--dict_only"),
        ("depparse", parser, treebank, f"{syntax} --no_checkpoint"),
        ("ner", ner_tagger, names, f"{small} {steps}"),
    ]:
        files = ["--train_file", data, "--eval_file", data, "--save_dir", folder / "en" / processor]
        module.main([*map(str, files), *f"--save_name tiny.pt --shorthand en_tiny --cpu {options}".split()])

    english = {"tokenize": {"tiny": {}}}
    (folder / "en" / "tokenize").mkdir()
    (folder / "en" / "tokenize" / "tiny.pt").write_text("never loaded, as the words are given")
    for file in folder.glob("en/*/tiny.pt"):
        english[file.parent.name] = {"tiny": {"md5": hashlib.md5(file.read_bytes()).hexdigest()}}
    english["packages"] = {"default": dict.fromkeys(english, "tiny")}
    (folder / "resources.json").write_text(json.dumps({"en": english, "url": ""}))


@pytest.fixture(scope="module")
def models():
    key = digest(metadata.version("stanza"), PARSES.read_bytes(), Path(__file__).read_bytes()).hex()
    folder = platformdirs.user_cache_path("relmark-tests", ensure_exists=True) / f"stanza-{key}"
    if not folder.exists():
        with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
            (Path(scratch) / "models").mkdir()
            train(Path(scratch) / "models")
            (Path(scratch) / "models").rename(folder)
    return folder


def test_installed_models_parse_with_no_network_call(models, site):
    shutil.copytree(models, site.models)
    parser = choose_parser("stanza")
    parses = parser.parse(TEXTS)
    assert parser.name == "stanza"
    assert site.requests == []

    for column in ("starts", "ends", "lemmas", "tags", "heads", "arcs", "entities"):
        same = [
            getattr(got, column) == getattr(row[1], column)
            for got, row in zip(parses, SENTENCES, strict=True)
        ]
        assert sum(same) >= 0.75 * len(same), column
    assert parses == [parser.parse([text])[0] for text in TEXTS]

    awkward = parser.parse(["", " Ada\u00a0left . Bo -LRB- 2 -RRB- stayed", "Ada" + " , who knew Bo" * 100])
    assert [(len(each.heads), each.heads.count(-1)) for each in awkward] == [(0, 0), (8, 1), (401, 1)]


def test_missing_models_are_downloaded(models, site):
    shutil.copytree(models, site.folder, dirs_exist_ok=True)
    shutil.copy(models / "resources.json", site.folder / "resources_test.json")
    site.models.mkdir()
    shutil.copy(models / "resources.json", site.models)  # all that an interrupted download left

    # Stanza reads its addresses when it is imported, so this needs a process of its own.
    script = "from relmark.knowledge.parsers import choose_parser; print(choose_parser('stanza').name)"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "stanza"
    assert "/en/depparse/tiny.pt" in site.requests


def test_a_torch_that_refuses_the_checkpoints_gives_the_remedy(models, site, monkeypatch):
    shutil.copytree(models, site.models)
    version = metadata.version
    monkeypatch.setattr(metadata, "version", lambda name: "2.16.0" if name == "torch" else version(name))
    with pytest.raises(InputError, match=r"(?s)torch 2\.16\.0 cannot load.*`stanza` extra"):
        choose_parser("stanza")


@pytest.mark.parametrize(
    "english", [{"packages": {"default": {"pos": ["combined"]}}, "pos": {}}, {"packages": []}]
)
def test_the_index_of_an_older_release_is_no_crash(site, english):
    site.models.mkdir()
    (site.models / "resources.json").write_text(json.dumps({"en": english}))
    with pytest.raises(InputError, match="cannot be downloaded"):
        choose_parser("stanza")
