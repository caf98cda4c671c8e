"""Loads a pretrained transformer, and runs it in the fastest number format that the machine has."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any, Literal

import torch
from torch import Tensor, nn

from relmark.engine.errors import InputError
from relmark.knowledge.cache import folder_version
from relmark.neural.pretrained import deberta, int8

type Task = Literal["encoder", "pairs", "tokens"]

MAX_TOKENS = 256
_CLASSES = {
    "encoder": "AutoModel",
    "pairs": "AutoModelForSequenceClassification",
    "tokens": "AutoModelForTokenClassification",
}
_CPU_BATCH_TOKENS = 512  # activations stay in the processor's cache
_GPU_BATCH_TOKENS = 16384
# Fixed text from which int8 learns the size of each channel, so that the user's data has no say in it.
SAMPLE = (
    "The firm, founded by Ada Moreno in 1987, moved from Lisbon to Columbus, Ohio. Smoke from the fire "
    'filled a box of letters; she wrote a book about rivers (and said: "it was not his son\'s idea").',
    "the second album by the band was released in japan, where mr. okafor died on feb. 24.",
)


def number_format(precision: str) -> str:
    """What `precision` comes to on this machine. Results are cached under it."""
    if precision == "full":
        return "float32"
    if device().type != "cpu":
        return "float16"
    has = torch.cpu.get_capabilities() if int8.is_available() else {}
    if has.get("avx512_vnni"):
        return "int8"
    # AVX2 adds two products in 16 bits, which eight-bit weights would overflow.
    return "int7" if has.get("avx2") and precision == "auto" else "float32"


def trains_in_bfloat16() -> bool:
    if device().type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return device().type == "cpu" and bool(torch.cpu.get_capabilities().get("avx512_bf16"))


def layer_count(layers: int, depth: float) -> int:
    return min(layers, max(1, round(depth * layers)))


def identity(name: str) -> object:
    """What a model's results are cached under."""
    return {"files": folder_version(name)} if Path(name).is_dir() else name


class Transformer:
    """A tokenizer and a classifier of text pairs or of tokens, or the lowest `depth` of an encoder."""

    def __init__(self, name: str, precision: str, *, task: Task = "encoder", depth: float = 1.0) -> None:
        self.tokenizer, self.model = load(name, task=task, depth=depth)
        self.device = device()
        self.model.eval().requires_grad_(False)
        numbers = number_format(precision)
        if numbers.startswith("int"):
            sample = self.tokenizer(*SAMPLE, return_tensors="pt")
            layers = nn.ModuleList(layer_stacks(self.model))
            int8.quantise(layers, lambda: self.model(**sample), int(numbers[-1]))
        else:
            self.model.to(self.device, getattr(torch, numbers))
        # The last bits differ, which eight bits magnify. So a model of format 1 keeps the layers that it had.
        if task == "pairs" and precision != "eight-bit" and deberta.is_usual(self.model.config):
            deberta.make_lean(self.model.base_model.encoder, MAX_TOKENS)
        for module in self.model.modules():
            if hasattr(module, "pos_ebd_size"):
                module.register_forward_pre_hook(_keep_near_positions, with_kwargs=True)

    def run(
        self, tokens: Mapping[str, Sequence[Sequence[int]]], **options: bool
    ) -> Iterator[tuple[list[int], Any]]:
        """Rows and their output, a batch at a time. A batch has one length, so nothing is padded."""
        by_length = defaultdict(list)
        for row, ids in enumerate(tokens["input_ids"]):
            by_length[len(ids)].append(row)
        budget = _CPU_BATCH_TOKENS if self.device.type == "cpu" else _GPU_BATCH_TOKENS
        inputs = {name: tokens[name] for name in ("input_ids", "token_type_ids") if name in tokens}
        for length, rows in by_length.items():
            size = max(1, budget // length)
            for start in range(0, len(rows), size):
                part = rows[start : start + size]
                batch = {
                    name: torch.tensor([ids[row] for row in part], device=self.device)
                    for name, ids in inputs.items()
                }
                with torch.inference_mode():
                    output = self.model(**batch, **options)
                yield part, output


@cache
def device() -> torch.device:
    if torch.cuda.is_available():
        return torch.device("cuda")
    return torch.device("mps" if torch.backends.mps.is_available() else "cpu")


def _keep_near_positions(
    attention: Any, arguments: tuple[Tensor, ...], keywords: dict[str, Any]
) -> tuple[tuple[Tensor, ...], dict[str, Any]]:
    """DeBERTa scores every token against 512 relative positions, of which a sentence can use few."""
    positions = keywords.get("rel_embeddings")
    if positions is None:
        return arguments, keywords
    middle = len(positions) // 2
    attention.pos_ebd_size = reach = min(middle, arguments[0].shape[1])
    return arguments, keywords | {"rel_embeddings": positions[middle - reach : middle + reach]}


def layer_stacks(model: nn.Module) -> list[nn.ModuleList]:
    """The outermost lists of layers: one in an encoder, and another for a decoder."""
    if isinstance(model, nn.ModuleList):
        return [model]
    return [stack for child in model.children() for stack in layer_stacks(child)]


def load(name: str, *, task: Task = "encoder", depth: float = 1.0) -> tuple[Any, Any]:
    """A tokenizer and a model. The network is asked only for a model that is not on this machine."""
    import huggingface_hub
    import transformers  # takes seconds, which a run from a warm cache need not spend

    try:
        with _quiet(transformers.logging):
            if not Path(name).is_dir():
                # Given a name, the hub's library calls its server even with local_files_only.
                config = huggingface_hub.try_to_load_from_cache(name, "config.json")
                if isinstance(config, str):
                    with suppress(OSError):  # its download was cut short
                        return _read(str(Path(config).parent), task, depth)
            return _read(name, task, depth)
    except Exception as error:  # the hub, the network and the file formats each raise their own
        reason = str(error).strip().partition("\n")[0]
        hint = "Check the name and the network, name a folder that holds the model, or run with --no-neural."
        raise InputError(f"the model {name} cannot be loaded: {reason}", hint=hint) from None


def _read(source: str, task: Task, depth: float) -> tuple[Any, Any]:
    """Where files or weights are missing, transformers makes up a blank vocabulary or random numbers."""
    import transformers

    config = transformers.AutoConfig.from_pretrained(source, trust_remote_code=False)
    config.full_depth, config.use_cache = config.num_hidden_layers, False
    config.num_hidden_layers = layer_count(config.full_depth, depth)
    # A decoder is read at its last end mark, so a "</s>" in the text must not count as one.
    marks = {"split_special_tokens": True} if config.is_encoder_decoder else {}
    tokenizer = transformers.AutoTokenizer.from_pretrained(source, trust_remote_code=False, **marks)
    if len(set(tokenizer(SAMPLE[0])["input_ids"]) - set(tokenizer.all_special_ids)) < 2:
        raise OSError("it has no tokenizer files, such as tokenizer.json")
    model, loading = getattr(transformers, _CLASSES[task]).from_pretrained(
        source,
        config=config,
        use_safetensors=True,
        dtype=torch.float32,
        trust_remote_code=False,
        output_loading_info=True,
    )
    unused = ("pooler.", "decoder.") if task == "encoder" else ()
    if missing := sorted(key for key in loading["missing_keys"] if not key.startswith(unused)):
        raise ValueError(f"it has no weights for {missing[0]}, so it was not trained for this use")
    return tokenizer, model.get_encoder() if task == "encoder" and config.is_encoder_decoder else model


@contextmanager
def _quiet(logging: Any) -> Iterator[None]:
    """Dropping layers is deliberate, but transformers lists every weight left unused."""
    verbosity, bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        if bars:
            logging.enable_progress_bar()
