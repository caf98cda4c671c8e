"""DeBERTa as a classifier of unpadded text, with less work than transformers does for the same result.

The positions' keys and queries are made once, and the last layer computes only the token that is classified.
"""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional


def is_usual(config: Any) -> bool:
    """Whether it is built as the models of version 3 are."""
    return bool(
        config.model_type == "deberta-v2"
        and config.relative_attention
        and getattr(config, "share_att_key", False)
        and set(config.pos_att_type or ()) == {"c2p", "p2c"}
        and not getattr(config, "conv_kernel_size", 0)
    )


def make_lean(encoder: Any, most_tokens: int) -> None:
    positions = encoder.get_rel_embedding()
    # From the furthest back to the furthest ahead, as in the first row and column of the square of distances.
    square = encoder.get_rel_pos(positions.new_empty(most_tokens, 0))[0]
    places = torch.cat([square[0, 1:].flip(0), square[:, 0]]) + len(positions) // 2
    by_distance = positions[places.clamp(0, len(positions) - 1)]
    layers = list(encoder.layer)
    encoder.layer = nn.ModuleList(_Layer(layer, by_distance, layer is layers[-1]) for layer in layers)


class _Layer(nn.Module):
    def __init__(self, layer: Any, by_distance: Tensor, is_last: bool) -> None:
        super().__init__()
        self.layer, self.rows = layer, 1 if is_last else None
        attention = layer.attention.self
        self.heads = attention.num_attention_heads
        self.scale = (3 * attention.attention_head_size) ** -0.5
        self.keys, self.queries = (
            nn.Buffer((self._by_head(table) * self.scale).mT.contiguous())
            for table in (attention.key_proj(by_distance.flip(0)), attention.query_proj(by_distance))
        )

    def forward(self, tokens: Tensor, *_: Any, **__: Any) -> tuple[Tensor, None]:
        layer, asking = self.layer, tokens[:, : self.rows]
        attention, length, middle = layer.attention.self, tokens.shape[1], self.keys.shape[-1] // 2
        query = self._by_head(attention.query_proj(asking))
        key, value = self._by_head(attention.key_proj(tokens)), self._by_head(attention.value_proj(tokens))
        near = slice(middle - length + 1, middle + length)
        by_place = _skewed(query @ self.keys[..., near])
        by_place = by_place + _skewed(key @ self.queries[..., near]).mT[:, :, : self.rows]
        mixed = functional.scaled_dot_product_attention(query, key, value, by_place, scale=self.scale)
        attended = layer.attention.output(mixed.transpose(1, 2).flatten(2), asking)
        return layer.output(layer.intermediate(attended), attended), None

    def _by_head(self, tokens: Tensor) -> Tensor:
        return torch.unflatten(tokens, -1, (self.heads, -1)).transpose(-2, -3)


def _skewed(scores: Tensor) -> Tensor:
    """From tokens by distances to tokens by tokens: each row starts a place before the one above."""
    *outer, width = scores.shape
    return scores.as_strided((*outer, width // 2 + 1), (*scores.stride()[:2], width - 1, 1), width // 2)
