"""The span classifier's network: the encoder's next few layers, over the kept tokens alone."""

from collections.abc import Callable, Mapping

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from relmark.knowledge.cores import on_all_cores
from relmark.neural.arrays import Floats, Ints
from relmark.neural.pretrained.encoder import Encodings, Role

POOLS = 3  # the head, the tail, and what stands between
_POOL_OF_ROLE = (0, 1, 2, 2, POOLS, POOLS, POOLS, POOLS)
LIKE_BERT = ("bert", "camembert", "electra", "roberta", "xlm-roberta")
# Where those families keep each of a layer's parts.
_PRETRAINED = {
    "attend": ("attention.self.query", "attention.self.key", "attention.self.value"),
    "merge": ("attention.output.dense",),
    "first_norm": ("attention.output.LayerNorm",),
    "widen": ("intermediate.dense",),
    "narrow": ("output.dense",),
    "second_norm": ("output.LayerNorm",),
}


class Layer(nn.Module):
    """A BERT layer over sentences laid end to end, so that no work goes into padding."""

    def __init__(self, width: int, inner: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.attend, self.merge = nn.Linear(width, 3 * width), nn.Linear(width, width)
        self.widen, self.narrow = nn.Linear(width, inner), nn.Linear(inner, width)
        self.first_norm, self.second_norm = nn.LayerNorm(width), nn.LayerNorm(width)

    def forward(self, tokens: Tensor, mask: Tensor) -> Tensor:
        packed = self.attend(tokens)
        laid_out = packed.new_zeros(*mask.shape, packed.shape[1]).index_put_((mask,), packed)
        query, key, value = laid_out.unflatten(2, (3, self.heads, -1)).permute(2, 0, 3, 1, 4)
        mixed = functional.scaled_dot_product_attention(query, key, value, mask[:, None, None])
        tokens = self.first_norm(tokens + self.merge(mixed.transpose(1, 2)[mask].flatten(1)))
        outputs: Tensor = self.second_norm(tokens + self.narrow(functional.gelu(self.widen(tokens))))
        return outputs


class Network(nn.Module):
    """Marks each token with its role, runs the layers, and pools. It takes over the given weights."""

    def __init__(self, weights: Mapping[str, Tensor], heads: int) -> None:
        super().__init__()
        self.heads = heads
        inner, width = weights["layers.0.widen.weight"].shape
        count = sum(name.endswith("widen.weight") for name in weights)
        with torch.device("meta"):  # no random start, which would draw on the global generator
            self.markers = nn.Parameter(torch.empty(len(Role), width))
            self.layers = nn.ModuleList(Layer(width, inner, heads) for _ in range(count))
        self.load_state_dict({name: weight.float() for name, weight in weights.items()}, assign=True)

    def forward(self, tokens: Tensor, roles: Tensor, mask: Tensor) -> Tensor:
        tokens = tokens + functional.embedding(roles, self.markers)
        for layer in self.layers:
            tokens = layer(tokens, mask)
        return pool(tokens, roles, mask)

    def stored(self) -> dict[str, Tensor]:
        weights = {name: weight.half() for name, weight in self.state_dict().items()}
        return weights | {"heads": torch.tensor([self.heads])}


def starting_weights(pretrained: Mapping[str, Tensor], layers: range) -> dict[str, Tensor]:
    """A network's weights from those of a model like BERT."""
    wanted = {
        f"layers.{place}.{part}.{kind}": [f"encoder.layer.{layer}.{source}.{kind}" for source in sources]
        for place, layer in enumerate(layers)
        for part, sources in _PRETRAINED.items()
        for kind in ("weight", "bias")
    }
    weights = {
        name: torch.cat([pretrained[source] for source in sources]) for name, sources in wanted.items()
    }
    return weights | {"markers": torch.zeros(len(Role), len(weights["layers.0.merge.bias"]))}


def pool(tokens: Tensor, roles: Tensor, mask: Tensor) -> Tensor:
    """Each row's mean vector for each pool; zero where the pool is empty."""
    slots = mask.nonzero()[:, 0] * (POOLS + 1) + roles.new_tensor(_POOL_OF_ROLE)[roles]
    size = len(mask) * (POOLS + 1)
    sums = torch.zeros(size, tokens.shape[1], device=tokens.device).index_add(0, slots, tokens.float())
    means = sums / torch.bincount(slots, minlength=size).clamp(min=1)[:, None]
    return means.view(len(mask), POOLS + 1, -1)[:, :POOLS]


def pooled(encodings: Encodings, rows: Ints, through: Callable[..., Tensor] = pool) -> Floats:
    """Rows by pools by width, of the frozen vectors or of what `through` makes of them."""
    features = np.empty((len(rows), POOLS, encodings.width), np.float32)

    @torch.inference_mode()
    def run(part: Ints) -> Floats:
        return through(*encodings.batch(rows[part])).cpu().numpy()

    parts = list(encodings.by_length(rows))
    for part, found in zip(parts, on_all_cores(run, parts), strict=True):
        features[part] = found
    return features
