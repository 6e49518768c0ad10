"""Merges sequences that share prefixes into trees, so that a decoder reads each prefix once."""

from typing import NamedTuple

import numpy as np

from tiips_hf.dsl import PAD
from tiips_hf.jit import compiled

NODES_PER_TREE = 192  # attention grows with the square of this


class Forest(NamedTuple):
    """A node is a prefix, and predicts the token that follows it."""

    queries: np.ndarray  # [tree]: the query that it answers
    origins: np.ndarray  # [tree, node]: a flat index into the sequences, of a token that the node predicts
    visible: np.ndarray  # [tree, node, node]: itself and its ancestors
    nodes: np.ndarray  # [sequence, token]: a flat index into [tree, node], of the node that predicts it


@compiled
def merge(sequences: np.ndarray, queries: np.ndarray) -> Forest:
    """Padded `sequences[s]` answers `queries[s]`. Only neighbours are merged, so they should be sorted."""
    count, depth = sequences.shape
    trees, nodes = np.zeros(count, np.int64), np.zeros((count, depth), np.int64)
    tree, size, width = -1, 0, 1
    for s in range(count):
        is_shared = s > 0 and queries[s] == queries[s - 1] and size < NODES_PER_TREE
        if not is_shared:
            tree, size = tree + 1, 0
        trees[s] = tree
        for at in range(depth):
            if sequences[s, at] != PAD:
                is_shared = is_shared and sequences[s - 1, at] != PAD
                nodes[s, at] = nodes[s - 1, at] if is_shared else size
                size += not is_shared
                is_shared = is_shared and sequences[s, at] == sequences[s - 1, at]
        width = max(width, size)

    owners, origins = np.zeros(tree + 1, np.int64), np.zeros((tree + 1, width), np.int64)
    visible = np.zeros((tree + 1, width, width), np.bool_)
    for s in range(count):
        owners[trees[s]] = queries[s]
        for at in range(depth - 1, -1, -1):
            if sequences[s, at] != PAD:
                origins[trees[s], nodes[s, at]] = s * depth + at
                for earlier in range(at + 1):
                    visible[trees[s], nodes[s, at], nodes[s, earlier]] = True
            nodes[s, at] += trees[s] * width
    return Forest(owners, origins, visible, nodes)
