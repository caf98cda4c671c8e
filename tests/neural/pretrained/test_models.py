import os
import subprocess
import sys

import huggingface_hub
import numpy as np
import pytest
import torch

from relmark.engine.errors import InputError
from relmark.knowledge.cache import Cache
from relmark.knowledge.cores import on_all_cores
from relmark.neural.pretrained import models
from relmark.neural.pretrained.encoder import Encoder
from relmark.neural.pretrained.int8 import Int8Linear
from relmark.neural.pretrained.reader import Reader

PAIRS = [
    ("Acme was set up by Ada in 1987.", "Ada founded Acme."),
    ("Acme was sued by Ada in 1987.", "Ada founded Acme."),
    ("Ada never lived in Lyon, though " + "very " * 150 + "many say so.", "Ada lived in Lyon."),
]


def test_int8_is_close_to_floats_despite_an_outlying_channel_and_ignores_its_batch():
    generator = torch.Generator().manual_seed(0)
    linear = torch.nn.Linear(64, 32).requires_grad_(False)
    inputs = torch.randn(200, 64, generator=generator)
    inputs[:, 7] += 300
    small = Int8Linear(linear, inputs[:50], 7)
    assert (small(inputs) - linear(inputs)).abs().max() < 0.05
    assert torch.equal(small(inputs)[100:103], small(inputs[100:103]))


def test_entailment_agrees_with_plain_transformers(settings):
    tokenizer, model = models.load(settings.entailment_model, task="pairs")
    with torch.no_grad():
        tokens = tokenizer(*map(list, zip(*PAIRS, strict=True)), padding=True, return_tensors="pt")
        expected = model(**tokens).logits.double().softmax(1)[:, model.config.label2id["entailment"]].logit()
    assert expected[0] > 0 > expected[1]
    for precision, tolerance in (("full", 0.02), ("auto", 1.0)):
        judged = Reader(settings.entailment_model, precision).judge(PAIRS, Cache(None), "test")
        assert judged.entails == pytest.approx(expected.numpy(), abs=tolerance)


def test_a_model_on_this_machine_is_loaded_without_the_network(settings, tmp_path):
    models.load(settings.encoder)
    code = (
        "import os, sys\n"
        "calls = 'socket.getaddrinfo', 'socket.connect'\n"
        "sys.addaudithook(lambda event, _: event in calls and os._exit(9))\n"
        f"from relmark.neural.pretrained import models\nmodels.load({settings.encoder!r})"
    )
    # The hub's library remembers in its home that it has called, and then rests for a day.
    places = {"HF_HOME": str(tmp_path), "HF_HUB_CACHE": huggingface_hub.constants.HF_HUB_CACHE}
    assert subprocess.run([sys.executable, "-c", code], env=os.environ | places).returncode == 0


def test_a_model_in_a_folder_gives_what_its_name_does(settings, toy, tmp_path):
    for part in models.load(settings.encoder):
        part.save_pretrained(tmp_path)
    named, stored = (
        Encoder(name, 0.5, 12, "auto").encode(toy.candidates[:3], Cache(None))
        for name in (settings.encoder, str(tmp_path))
    )
    assert np.array_equal(named.codes, stored.codes)
    before = models.identity(str(tmp_path))
    (tmp_path / "config.json").write_text("{}")
    assert models.identity(str(tmp_path)) != before


def test_pickled_weights_are_refused_with_a_way_out(settings, tmp_path):
    tokenizer, model = models.load(settings.encoder, depth=0.1)
    tokenizer.save_pretrained(tmp_path)
    model.config.save_pretrained(tmp_path)
    torch.save(model.state_dict(), tmp_path / "pytorch_model.bin")
    with pytest.raises(InputError, match="--no-neural"):
        models.load(str(tmp_path))


def test_an_encoder_is_no_entailment_model(settings):
    with pytest.raises(InputError, match="not trained for this use"):
        Reader(settings.encoder, "full").judge(PAIRS, Cache(None), "test")


def test_workers_read_as_this_process_does(settings, two_cores):
    pairs = [(f"Acme was set up by Ada in {year}.", "Ada founded Acme.") for year in range(1900, 1912)]
    reader, alone = Reader(settings.entailment_model, "auto"), Cache(None)
    batches = [pairs[start : start + 3] for start in range(0, 12, 3)]
    shared = list(on_all_cores(lambda part: reader.judge(part, alone, "test").entails, batches))
    assert np.array_equal(np.concatenate(shared), reader.judge(pairs, alone, "test").entails)
