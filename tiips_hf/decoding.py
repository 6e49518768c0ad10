"""Two ways to read a decoder: score given sequences, or search for the best ones. Neither knows a language."""

from collections.abc import Callable, Hashable, Sequence
from typing import NamedTuple

import numpy as np
import torch

from tiips_hf.dsl import BOS, EOS, PAD
from tiips_hf.modeling_tiips import TiipsEncoding, TiipsModel

Mask = Callable[[int, tuple[int, ...]], Sequence[int]]  # (query, prefix) to the tokens that may come next
Outcome = Callable[[int, tuple[int, ...]], Hashable | None]  # (query, sequence) to what it achieves, if anything

TOKENS_PER_TREE = 512  # before prefixes are shared; attention grows with the square of what remains


class Decoded(NamedTuple):
    source: int  # the query that it answers
    tokens: tuple[int, ...]
    score: float


def _select(encoding: TiipsEncoding, rows: np.ndarray) -> TiipsEncoding:
    return TiipsEncoding(*(tensor[torch.from_numpy(rows)] for tensor in encoding.values()))


def score_sequences(model: TiipsModel, encoding: TiipsEncoding, sequences: Sequence[np.ndarray]) -> list[np.ndarray]:
    """The log probability of each padded row of `sequences[q]` as an answer to query q, in one decoder pass.

    A query's sequences are merged into a tree, so adjacent ones pay once for the prefix that they share.
    """
    sizes = np.array(list(map(len, sequences)))
    ends = sizes.cumsum()
    targets = np.zeros((ends[-1], max(rows.shape[1] for rows in sequences)), np.int64)
    for rows, end in zip(sequences, ends, strict=True):
        targets[end - len(rows) : end, : rows.shape[1]] = rows
    inputs = np.column_stack([np.full(len(targets), BOS), targets[:, :-1]])
    real, depth = targets != PAD, targets.shape[1]
    starts_tree = (np.arange(ends[-1]) - (ends - sizes).repeat(sizes)) % max(1, TOKENS_PER_TREE // depth) == 0
    tree = starts_tree.cumsum() - 1

    # A token is a new node unless the sequence before has the same prefix.
    is_new = real.copy()
    differs = np.logical_or.accumulate((inputs[1:] != inputs[:-1]) | ~real[:-1], axis=1)
    is_new[1:] &= differs | starts_tree[1:, None]
    numbers = is_new.cumsum().reshape(is_new.shape) - 1
    nodes = np.maximum.accumulate(numbers * is_new, axis=0) - numbers[starts_tree, 0][tree, None]
    nodes[~real] = 0

    trees, width = tree[-1] + 1, nodes.max() + 1
    owner, step = is_new.nonzero()
    at = tree[owner], nodes[owner, step]
    tokens, positions = np.zeros((trees, width), np.int64), np.zeros((trees, width, 2), np.int64)
    tokens[at] = inputs[owner, step]
    positions[at] = np.broadcast_to(model.decoder_positions(torch.from_numpy(inputs)).numpy(), (*inputs.shape, 2))[
        owner, step
    ]
    visible = np.zeros((trees, width, width), bool)
    visible[at[0][:, None], at[1][:, None], nodes[owner] * (np.arange(depth) <= step[:, None])] = True

    tokens_in, positions_in, visible_in = (
        torch.from_numpy(array).to(model.device) for array in (tokens, positions, visible)
    )
    logits = model(
        encoder_outputs=_select(encoding, np.arange(len(sizes)).repeat(sizes)[starts_tree]),
        decoder_input_ids=tokens_in,
        decoder_positions=positions_in,
        decoder_visibility=visible_in,
    ).logits
    log_probs = logits.float().log_softmax(-1).cpu().numpy()
    return np.split((log_probs[tree[:, None], nodes, targets] * real).sum(1, dtype=float), ends[:-1])


def beam_search(
    model: TiipsModel,
    encoding: TiipsEncoding,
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
    cache = None
    while True:
        spend(len(live))
        prefixes = torch.tensor([(BOS, *tokens) for _, tokens, _ in live], device=model.device)
        output = model(**model.prepare_inputs_for_generation(prefixes, encoding, cache, use_cache=True))
        odds = (1 - even_share) * output.logits[:, -1].float().softmax(-1).cpu().numpy()
        totals = np.full(odds.shape, -np.inf)
        for row, tokens in enumerate(map(list, options)):
            floor = max(even_share / len(tokens), 1e-30)
            totals[row, tokens] = live[row].score + np.log(odds[row, tokens] + floor, dtype=float)

        extensions = np.flatnonzero(totals > -np.inf)
        rows: list[int] = []
        grown: list[Decoded] = []
        options = []
        for index in extensions[np.argsort(-totals.flat[extensions], kind="stable")[: 2 * num_beams]].tolist():
            row, token = divmod(index, totals.shape[1])
            source, prefix, _ = live[row]
            decoded = Decoded(source, prefix if token == EOS else (*prefix, token), totals[row, token])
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
        live, encoding, cache = grown, _select(encoding, np.array(rows)), output.cache
        cache.reorder_cache(torch.tensor(rows, device=model.device))
