"""The parts of the paper's transformer: relative attention, pre-norm layers, and a stack of them."""

import math
from itertools import zip_longest
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F
from transformers.cache_utils import EncoderDecoderCache

from tiips_hf.configuration_tiips import TiipsConfig

HIDDEN = -1e4  # added to the scores of keys that may not be seen; finite, so rows of padding stay finite too
FEW_KEYS = 32  # fewer than this leave a CPU's vector registers part empty


def relative_bucket(distance: int, num_buckets: int, max_distance: int, causal: bool) -> int:
    """The bucket of a key's position minus a query's: exact when near, logarithmic when far."""
    size = max(-distance, 0) if causal else abs(distance)
    if causal and max_distance < num_buckets:
        return min(size, max_distance)
    half = num_buckets if causal else num_buckets // 2
    if size >= (exact := half // 2):
        # The small term keeps rounding from pushing a distance that starts a bucket into the one before.
        size = min(half - 1, exact + int(exact * math.log(size / exact) / math.log(max_distance / exact) + 1e-9))
    return size + half * (distance > 0 and not causal)


def _drop(layer: "RelativeAttention | FeedForward | Stack", hidden: Tensor) -> Tensor:
    return F.dropout(hidden, layer.dropout) if layer.training else hidden


def attend(queries: Tensor, keys: Tensor, values: Tensor, bias: Tensor, dropout: float) -> Tensor:
    """Scaled dot-product attention. With few keys, a CPU is up to twice as fast if the softmax runs across rows."""
    if not queries.is_cpu or keys.shape[2] >= FEW_KEYS or queries.shape[2] == 1:
        return F.scaled_dot_product_attention(queries, keys, values, bias, dropout)
    scores = torch.add(bias, queries @ keys.mT, alpha=queries.shape[-1] ** -0.5)
    return F.dropout(scores.movedim(-1, 0).softmax(0).movedim(0, -1), dropout) @ values


class Constant(nn.Module):
    """Integers that follow from the config. Loading leaves the buffer blank, so the model refills it."""

    values: Tensor

    def __init__(self, numbers: list[int]) -> None:
        super().__init__()
        self.numbers = numbers
        self.register_buffer("values", torch.tensor(numbers), persistent=False)


class View(NamedTuple):
    """How queries see keys; the same for every layer of a stack."""

    buckets: Tensor  # [batch or 1, query, key]
    mask: Tensor  # [batch, 1, query or 1, key], added to the scores


class Viewer(Constant):
    def __init__(self, num_buckets: int, max_distance: int, causal: bool = False) -> None:
        distances = range(-max_distance, max_distance + 1)
        super().__init__([relative_bucket(distance, num_buckets, max_distance, causal) for distance in distances])
        self.reach = max_distance

    def forward(self, distance: Tensor, visible: Tensor) -> View:
        buckets = self.values.take(distance.clamp(-self.reach, self.reach) + self.reach)
        return View(buckets, torch.where(visible[:, None], 0.0, HIDDEN))


class RelativeAttention(nn.Module):
    def __init__(self, config: TiipsConfig) -> None:
        super().__init__()
        self.heads, self.dropout = config.num_attention_heads, config.dropout
        self.norm = nn.LayerNorm(config.hidden_size)
        self.query = nn.Linear(config.hidden_size, config.hidden_size, bias=False)
        self.key_value = nn.Linear(config.hidden_size, 2 * config.hidden_size, bias=False)
        self.output = nn.Linear(config.hidden_size, config.hidden_size, bias=False)
        self.position_bias = nn.Embedding(config.num_buckets, self.heads)

    def keys_and_values(self, source: Tensor) -> tuple[Tensor, ...]:
        return self.key_value(source).view(*source.shape[:2], 2 * self.heads, -1).transpose(1, 2).chunk(2, 1)

    def forward(
        self, hidden: Tensor, view: View, memory: Tensor | None, cache: EncoderDecoderCache | None, layer: int
    ) -> Tensor:
        """Attend to `memory`, or without one to `hidden` itself."""
        normed = self.norm(hidden)
        if cache is not None and memory is not None and cache.is_updated.get(layer):
            stored: Any = cache.cross_attention_cache.layers[layer]
            keys, values = stored.keys, stored.values
        else:
            keys, values = self.keys_and_values(normed if memory is None else memory)
            if cache is not None and memory is None:
                keys, values = cache.self_attention_cache.update(keys, values, layer)
            elif cache is not None:
                keys, values = cache.cross_attention_cache.update(keys, values, layer)
                cache.is_updated[layer] = True
        queries = self.query(normed).view(*hidden.shape[:2], self.heads, -1).transpose(1, 2)
        table = self.position_bias.weight
        if self.training and table.is_cuda:  # a lookup's gradient is slow there when millions of pairs share 32 rows
            bias = (F.one_hot(view.buckets, len(table)).to(queries.dtype) @ table).permute(0, 3, 1, 2).contiguous()
        else:
            bias = table.T.index_select(1, view.buckets.flatten()).view(-1, *view.buckets.shape).transpose(0, 1)
        dropout = self.dropout if self.training else 0.0
        attended = attend(queries, keys, values, (bias + view.mask).to(queries.dtype), dropout)
        return hidden + _drop(self, self.output(attended.transpose(1, 2).flatten(2)))


class FeedForward(nn.Module):
    def __init__(self, config: TiipsConfig) -> None:
        super().__init__()
        self.dropout = config.dropout
        self.norm = nn.LayerNorm(config.hidden_size)
        self.widen = nn.Linear(config.hidden_size, config.intermediate_size)
        self.narrow = nn.Linear(config.intermediate_size, config.hidden_size)

    def forward(self, hidden: Tensor) -> Tensor:
        return hidden + _drop(self, self.narrow(_drop(self, F.gelu(self.widen(self.norm(hidden))))))


class Stack(nn.Module):
    """Either encoder, or the decoder."""

    def __init__(self, config: TiipsConfig, depth: int, has_memory: bool) -> None:
        super().__init__()
        self.dropout = config.dropout
        self.self_attention = nn.ModuleList(RelativeAttention(config) for _ in range(depth))
        self.cross_attention = nn.ModuleList(RelativeAttention(config) for _ in range(depth * has_memory))
        self.feed_forward = nn.ModuleList(FeedForward(config) for _ in range(depth))
        self.norm = nn.LayerNorm(config.hidden_size)

    def forward(
        self,
        hidden: Tensor,
        view: View,
        memory: Tensor | None = None,
        memory_view: View | None = None,
        cache: EncoderDecoderCache | None = None,
    ) -> Tensor:
        hidden = _drop(self, hidden)
        blocks = zip_longest(self.self_attention, self.cross_attention, self.feed_forward)
        for layer, (attention, cross_attention, feed_forward) in enumerate(blocks):
            hidden = attention(hidden, view, None, cache, layer)
            if cross_attention is not None:
                hidden = cross_attention(hidden, memory_view, memory, cache, layer)
            hidden = feed_forward(hidden)
        return self.norm(hidden)


class FeatureEmbedding(nn.Module):
    """Sums the embeddings of a token's categorical slots. Several groups of slots share them, and are then joined."""

    def __init__(self, config: TiipsConfig, groups: int, sizes: list[int]) -> None:
        super().__init__()
        self.offsets = Constant([sum(sizes[:slot]) for slot in range(len(sizes))])
        width = config.hidden_size if groups == 1 else config.feature_size
        self.table = nn.Embedding(sum(sizes), width)
        self.join = (
            nn.Identity() if groups == 1 else nn.Sequential(nn.GELU(), nn.Linear(groups * width, config.hidden_size))
        )

    def forward(self, features: Tensor) -> Tensor:
        rows = features + self.offsets.values
        table = self.table.weight
        if self.training:  # a product's gradient is faster than a lookup's
            device = table.device.type
            dtype = torch.get_autocast_dtype(device) if torch.is_autocast_enabled(device) else table.dtype
            bags = rows.flatten(0, -2)
            ones = bags + len(table) * torch.arange(len(bags), device=table.device)[:, None]
            hot = table.new_zeros(len(bags) * len(table), dtype=dtype).index_fill_(0, ones.flatten(), 1.0)
            summed = hot.view(len(bags), -1) @ table
        else:
            summed = F.embedding_bag(rows.flatten(0, -2), table, mode="sum")
        return self.join(summed.reshape(*rows.shape[:-2], -1) / math.sqrt(rows.shape[-1]))
