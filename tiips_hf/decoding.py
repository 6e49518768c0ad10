"""Two ways to read a decoder: score given sequences, or search for the best ones. Neither knows a language."""

from collections.abc import Callable, Hashable, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import torch

from tiips_hf.dsl import BOS, EOS, PAD
from tiips_hf.modeling_tiips import Memory, TiipsModel, new_cache
from tiips_hf.trees import merge

Mask = Callable[[int, tuple[int, ...]], Sequence[int]]  # (query, prefix) to the tokens that may come next
Outcome = Callable[[int, tuple[int, ...]], Hashable | None]  # (query, sequence) to what it achieves, if anything


class Decoded(NamedTuple):
    source: int  # the query that it answers
    tokens: tuple[int, ...]
    score: float


def score_sequences(model: TiipsModel, memory: Memory, sequences: Sequence[np.ndarray]) -> list[np.ndarray]:
    """The log probability of each padded row of `sequences[q]` as an answer to query q, in one decoder pass."""
    sizes = np.array(list(map(len, sequences)))
    parts = [slice(*span) for span in pairwise([0, *sizes.cumsum().tolist()])]
    framed = np.zeros((parts[-1].stop, 1 + max(rows.shape[1] for rows in sequences)), np.int64)
    framed[:, 0] = BOS
    for rows, part in zip(sequences, parts, strict=True):
        framed[part, 1 : 1 + rows.shape[1]] = rows
    inputs, targets = framed[:, :-1].copy(), framed[:, 1:].copy()
    forest = merge(targets, np.arange(len(sizes)).repeat(sizes))

    positions = model.decoder_positions(torch.from_numpy(inputs)).numpy().reshape(-1, 2)
    arrays = (inputs.take(forest.origins), positions.take(forest.origins % len(positions), 0), forest.visible)
    if len(forest.queries) > len(sizes):
        memory = Memory(*(tensor[torch.from_numpy(forest.queries)] for tensor in memory))
    ids, places, visible = (torch.from_numpy(array).to(memory.mask.device) for array in arrays)
    log_probs = model.decode(memory, ids, places, visible).log_softmax(-1, torch.float32).cpu().numpy()
    totals = (log_probs.take(forest.nodes * log_probs.shape[-1] + targets) * (targets != PAD)).sum(1, dtype=float)
    return [totals[part] for part in parts]


def _best_extensions(
    live: Sequence[Decoded], options: Sequence[Sequence[int]], odds: np.ndarray, even_share: float, count: int
) -> list[tuple[int, int, float]]:
    """The row, the token and the score of each, best first."""
    sizes = list(map(len, options))
    rows, tokens = np.arange(len(live)).repeat(sizes), np.concatenate(options)
    floors = np.maximum(even_share / np.array(sizes), 1e-30)
    scores = np.array([decoded.score for decoded in live])[rows]
    scores += np.log((1 - even_share) * odds[rows, tokens] + floors[rows])
    best = np.argsort(-scores, kind="stable")[:count]
    return list(zip(rows[best].tolist(), tokens[best].tolist(), scores[best].tolist(), strict=True))


def beam_search(
    model: TiipsModel,
    memory: Memory,
    scores: Sequence[float],
    allowed: Mask,
    outcome: Outcome,
    num_beams: int,
    spend: Callable[[int], None],
    even_share: float = 0.0,
) -> list[Decoded]:
    """ExeDec's decode: one beam across all queries, which start from their `scores`. Best first, without EOS.

    Each token looks at the best 2 * `num_beams` extensions. A complete sequence takes a place only if it has an
    `outcome`, and no better one has the same. `allowed` must end every sequence in time. `even_share` of each
    token's probability is spread evenly over the allowed ones.
    """
    live = [Decoded(source, (), score) for source, score in enumerate(scores)]
    options = [allowed(source, ()) for source in range(len(live))]
    complete: dict[Hashable, Decoded] = {}
    cache, device = new_cache(), memory.mask.device
    prefixes = np.full((len(live), 1), BOS)
    while True:
        spend(len(live))
        ids = torch.from_numpy(prefixes).to(device)
        logits = model.decode(memory, ids[:, -1:], model.decoder_positions(ids)[:, -1:], cache=cache)
        odds = logits.softmax(-1, torch.float32).cpu().numpy()[:, 0]

        extensions = _best_extensions(live, options, odds, even_share, 2 * num_beams)
        rows: list[int] = []
        grown: list[Decoded] = []
        options = []
        for row, token, score in extensions:
            source, prefix, _ = live[row]
            decoded = Decoded(source, prefix if token == EOS else (*prefix, token), score)
            following = (EOS,) if token == EOS else allowed(source, decoded.tokens)
            if len(following) == 1 and following[0] == EOS:  # a forced end needs no place in the beam
                key = outcome(source, decoded.tokens)
                if key is not None and (key not in complete or complete[key].score < decoded.score):
                    complete[key] = decoded
            elif len(grown) < num_beams:
                rows.append(row)
                grown.append(decoded)
                options.append(following)
        best = sorted(complete.values(), key=lambda decoded: -decoded.score)[:num_beams]
        if not grown or (len(best) == num_beams and grown[0].score <= best[-1].score):
            return best

        order: Any = torch.from_numpy(np.array(rows)).to(device)
        cache.self_attention_cache.reorder_cache(order)
        if [decoded.source for decoded in grown] != [decoded.source for decoded in live]:
            cache.cross_attention_cache.reorder_cache(order)
            memory = memory._replace(mask=memory.mask[order])  # the cache stands in for its states
        live, prefixes = grown, np.column_stack([prefixes[rows], [decoded.tokens[-1] for decoded in grown]])
