"""The reader in each number format that this machine has, on the bundled example's sentences.

python benchmarks/number_formats.py [MODEL]

ONNX Runtime is included if `onnxruntime` and `onnx` are installed.
"""

import sys
import tempfile
import time
from importlib.util import find_spec
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import torch
from harness import print_table, read_rows

from relmark.neural import NeuralSettings
from relmark.neural.pretrained.models import Transformer, device, number_format

GOLD = Path(__file__).parents[1] / "example/gold.jsonl"


def in_bfloat16(name):
    reader = Transformer(name, "full", task="pairs")
    reader.model.bfloat16()
    return reader


def in_onnx_runtime(name, quantised):
    import onnxruntime
    from onnxruntime.quantization import quantize_dynamic

    from relmark.neural.pretrained.models import load

    reader, options = Transformer(name, "full", task="pairs"), onnxruntime.SessionOptions()
    options.intra_op_num_threads = torch.get_num_threads()
    with tempfile.TemporaryDirectory() as folder:
        plain, small = Path(folder, "plain.onnx"), Path(folder, "small.onnx")
        model, ids = load(name, task="pairs")[1].eval(), torch.ones(2, 30, dtype=torch.long)
        axes = {"ids": {0: "rows", 1: "tokens"}}
        torch.onnx.export(model, (ids,), plain, input_names=["ids"], dynamic_axes=axes, dynamo=False)
        if quantised:
            quantize_dynamic(plain, small, ["MatMul"], per_channel=True, reduce_range=True)
        session = onnxruntime.InferenceSession(small if quantised else plain, options)
    reader.model = lambda input_ids, **_: SimpleNamespace(
        logits=torch.tensor(session.run(None, {"ids": input_ids.numpy()})[0])
    )
    return reader


def read(reader, pairs):
    tokens, odds = reader.tokenizer(*map(list, zip(*pairs, strict=True))), np.zeros(len(pairs))
    for rows, output in reader.run(tokens):
        odds[rows] = (output.logits[:, 0] - output.logits[:, 1]).float().cpu().numpy()
    return odds


def main(name=NeuralSettings.entailment_model):
    pairs = [
        (row["text"], f"{row['h']['name']} was founded by {row['t']['name']}.") for row in read_rows(GOLD)
    ]
    pairs *= 2 if device().type == "cpu" else 200
    readers = {
        "float32": lambda: Transformer(name, "full", task="pairs"),
        f"{number_format('auto')}, the default": lambda: Transformer(name, "auto", task="pairs"),
        "bfloat16": lambda: in_bfloat16(name),
    }
    if device().type == "cpu" and find_spec("onnxruntime"):
        readers["ONNX Runtime, float32"] = lambda: in_onnx_runtime(name, False)
        readers["ONNX Runtime, int8"] = lambda: in_onnx_runtime(name, True)
    table, exact = [], None
    for kind, make in readers.items():
        read(reader := make(), pairs[:20])
        start, odds = time.perf_counter(), read(reader, pairs)
        speed, exact = len(pairs) / (time.perf_counter() - start), odds if exact is None else exact
        error = f"{np.abs(odds - exact).mean():.3f}"
        table.append({"format": kind, "readings a second": speed, "mean error in log-odds": error})
    print_table(table)


if __name__ == "__main__":
    main(*sys.argv[1:])
