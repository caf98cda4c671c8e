"""Eight-bit linear layers whose result for a token depends on that token alone.

Each token gets its own scale, and integer products are exact, so a score never depends on what else was
in the batch. The usual dynamic quantisation shares one scale across the batch.
"""

from collections.abc import Callable

import numpy as np
import torch
from numba import njit
from numpy.typing import NDArray
from torch import Tensor, nn

type Numbers = NDArray[np.float32]

_LARGEST, _ZERO = 127, 128  # inputs are unsigned, which is what processors multiply


def is_available() -> bool:
    """torch does not document oneDNN's operators. Without them, floats serve."""
    return all(hasattr(torch.ops.onednn, name) for name in ("qlinear_prepack", "qlinear_pointwise"))


class Int8Linear(nn.Module):
    """Stands in for `linear`. `sample` is typical input, one token a row. Weights get so many `bits`.

    A few channels of a transformer are always far larger than the rest, and would use up a token's eight
    bits. So inputs are centred and evened out, and the weights make up for it (Xiao and others'
    SmoothQuant).
    """

    def __init__(self, linear: nn.Linear, sample: Tensor, bits: int) -> None:
        super().__init__()
        weight, sample = linear.weight.float(), sample.float()
        centre = sample.median(0).values
        reach = (sample - centre).abs().amax(0)
        reach = reach.clamp(min=reach.median())  # a channel that the sample left quiet may yet speak
        spread = (reach / weight.abs().amax(0).clamp(min=1e-4)).sqrt().clamp(min=1e-4)
        self.gain, self.shift = 1 / spread, -centre / spread
        self.bias = (weight.double() @ centre.double()).float() + (
            0 if linear.bias is None else linear.bias.float()
        )
        weight = weight * spread
        self.scale = weight.abs().amax(1).clamp(min=1e-8) / (2 ** (bits - 1) - 1)
        self.weight = (weight / self.scale[:, None]).round_().to(torch.int8)
        self.weight = torch.ops.onednn.qlinear_prepack(self.weight, None)
        self.unscaled = torch.ones_like(self.scale), torch.zeros_like(self.scale, dtype=torch.int64)

    def forward(self, inputs: Tensor) -> Tensor:
        tokens = inputs.reshape(-1, inputs.shape[-1]).contiguous().numpy()
        codes, steps = _coded(tokens, self.gain.numpy(), self.shift.numpy())
        outputs: Tensor = torch.ops.onednn.qlinear_pointwise(
            torch.from_numpy(codes),
            1.0,
            _ZERO,
            self.weight,
            *self.unscaled,
            None,
            1.0,
            0,
            torch.float32,
            "none",
            [],
            "",
        )
        _restore(outputs.numpy(), steps, self.scale.numpy(), self.bias.numpy())
        return outputs.view(*inputs.shape[:-1], -1)


@njit(cache=True, fastmath={"contract", "nnan", "nsz"}, error_model="numpy")  # type: ignore[untyped-decorator]
def _coded(tokens: Numbers, gain: Numbers, shift: Numbers) -> tuple[NDArray[np.uint8], Numbers]:
    """One pass over memory, where torch would make seven."""
    count, width = tokens.shape
    codes, steps = np.empty((count, width), np.uint8), np.empty(count, np.float32)
    even = np.empty(width, np.float32)
    bits = even.view(np.int32)
    for row in range(count):
        for column in range(width):
            even[column] = shift[column] + tokens[row, column] * gain[column]
        largest = np.int32(0)
        for column in range(width):  # without their signs, floats are in the order of their bits
            largest = max(largest, np.int32(bits[column] & 0x7FFFFFFF))
        steps[row] = step = max(np.int32(largest).view(np.float32), np.float32(1e-8)) / np.float32(_LARGEST)
        for column in range(width):
            codes[row, column] = np.int32(np.rint(even[column] / step) + np.float32(_ZERO))
    return codes, steps


@njit(cache=True, fastmath={"contract"})  # type: ignore[untyped-decorator]
def _restore(outputs: Numbers, steps: Numbers, scale: Numbers, bias: Numbers) -> None:
    for row in range(len(outputs)):
        step, output = steps[row], outputs[row]
        for column in range(len(output)):
            output[column] = bias[column] + output[column] * step * scale[column]


class _Waiting(nn.Module):
    """Takes its first input as the sample, and gives up its place to the eight-bit layer."""

    def __init__(self, parent: nn.Module, name: str, bits: int) -> None:
        super().__init__()
        self.place, self.linear = (parent, name), parent.get_submodule(name)
        self.bits, self.weight = bits, self.linear.weight  # T5 looks at the weight's type

    def forward(self, inputs: Tensor) -> Tensor:
        assert isinstance(self.linear, nn.Linear)
        layer = Int8Linear(self.linear, inputs.flatten(0, -2), self.bits)
        setattr(*self.place, layer)
        return layer.forward(inputs)


def quantise(layers: nn.Module, run_sample: Callable[[], object], bits: int) -> None:
    """Replace every linear layer under `layers`. `run_sample` runs the model on typical text.

    Each layer's sample has come through the eight-bit layers below it. Float products differ in their last
    bit with threads and alignment, and would give each process a slightly different model.
    """
    for parent in list(layers.modules()):
        for name, child in list(parent.named_children()):
            if isinstance(child, nn.Linear):
                setattr(parent, name, _Waiting(parent, name, bits))
    run_sample()
