"""Random string tasks for both sides of the six splits."""

from collections.abc import Iterable
from functools import cache
from itertools import product
from random import Random

import numpy as np

from tiips_hf.domains.splits import Plan, Side, Split, draw_plan, evenly, halves, made_of, mixture
from tiips_hf.domains.strings import kernels
from tiips_hf.domains.strings import tokens as t
from tiips_hf.domains.strings.kernels import COMPOSE_SUBSTRING
from tiips_hf.domains.strings.memory import to_step, unpack
from tiips_hf.dsl import Trace

NUM_EXAMPLES = 4
UNSEEN_ODDS = 0.005  # of an operation that training never shows; the search must still be able to reach it


def _bits(operations: Iterable[int]) -> int:
    return sum(1 << op for op in operations)


SUBSTRING = _bits(t.SUBSTRINGS)
EDIT = _bits((*t.MODIFICATIONS, t.CONST))
COMPOSE = _bits((t.COMPOSE, COMPOSE_SUBSTRING))
ANY = SUBSTRING | EDIT | COMPOSE

# The full mix: a quarter each for substring steps, modifications, Compose and Const.
FULL_MIX = np.zeros(COMPOSE_SUBSTRING)
FULL_MIX[[t.COMPOSE, t.CONST]] = 1 / 4
FULL_MIX[list(t.SUBSTRINGS)] = 1 / 4 / len(t.SUBSTRINGS)
FULL_MIX[list(t.MODIFICATIONS)] = 1 / 4 / len(t.MODIFICATIONS)


@cache
def _odds(allowed: int) -> np.ndarray:
    """The chance of keeping each operation. Within one concept, Const is no likelier than the rest."""
    return np.ones_like(FULL_MIX) if allowed in (SUBSTRING, EDIT) else FULL_MIX / FULL_MIX.max()


def _both_concepts(length: int) -> Side:
    return {Plan(concepts): 1.0 for concepts in product((SUBSTRING, EDIT), repeat=length) if len(set(concepts)) == 2}


SPLITS = {
    "in_distribution": Split(made_of(ANY, evenly(1, 10)), made_of(ANY, evenly(1, 10))),
    "length": Split(made_of(ANY, evenly(1, 6)), made_of(ANY, evenly(7, 10))),
    "different_concepts": Split(
        made_of(SUBSTRING, evenly(2, 6)) | made_of(EDIT, evenly(2, 6)),
        mixture((1, _both_concepts(length)) for length in evenly(2, 6)),
    ),
    "switch_order": Split(halves(SUBSTRING, EDIT, evenly(2, 6)), halves(EDIT, SUBSTRING, evenly(2, 6))),
    "new_operation": Split(
        mixture([(0.25, made_of(COMPOSE, evenly(1, 1))), (0.75, made_of(ANY & ~COMPOSE, evenly(2, 6)))]),
        made_of(ANY, evenly(2, 6), COMPOSE),
    ),
    "add_functionality": Split(
        made_of(ANY & ~(1 << COMPOSE_SUBSTRING), evenly(1, 6)),
        made_of(ANY, evenly(1, 6), 1 << COMPOSE_SUBSTRING),
    ),
}


@cache
def training_odds(split: str) -> np.ndarray:
    """The share of each operation among the steps of a split's training side. Compose counts as its two kinds."""
    totals = np.zeros(COMPOSE_SUBSTRING + 1)
    for plan, plan_odds in SPLITS[split].train.items():
        for allowed in plan.allowed:
            kept = allowed >> np.arange(len(totals)) & 1
            odds = np.append(_odds(allowed) * (FULL_MIX > 0), 0) * kept
            if kept[COMPOSE_SUBSTRING]:
                odds[[t.COMPOSE, COMPOSE_SUBSTRING]] = odds[t.COMPOSE] / 2
            totals += plan_odds * odds / odds.sum()
    return np.maximum(totals / totals.sum(), UNSEEN_ODDS)


def _draw(rng: Random, plan: Plan) -> Trace:
    odds = np.array([_odds(allowed) for allowed in plan.allowed]).reshape(-1, len(FULL_MIX))
    allowed, required = np.array(plan.allowed, np.int64), np.array(plan.required, np.int64)
    steps, texts = kernels.sample_task(NUM_EXAMPLES, allowed, required, odds, rng.getrandbits(32))
    inputs, *results = map(tuple, unpack(texts))
    return Trace((inputs,), tuple([to_step(*rows) for rows in steps.tolist()]), tuple(results))


def sample(rng: Random, split: str, train: bool) -> Trace:
    return _draw(rng, draw_plan(SPLITS, rng, split, train))


def sample_input(rng: Random) -> str:
    return _draw(rng, Plan(())).inputs[0][0]
