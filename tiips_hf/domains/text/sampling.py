"""Random text tasks: a few realistic columns, and a program that joins things which people want from them."""

import re
from functools import lru_cache
from itertools import groupby
from random import Random

from tiips_hf.domains.text.columns import KINDS
from tiips_hf.domains.text.language import attempt, runner
from tiips_hf.domains.text.syntax import parse
from tiips_hf.domains.text.tokens import chain_of, to_step
from tiips_hf.dsl import Step, Trace

SPLIT = "in_distribution"
MOST_EXAMPLES = 5
JOINERS = (" ", " ", ", ", "-", "_", " - ", "/", ": ", " at ", " in ")
FRAMES = (("", ""),) * 12 + (("ID-", ""), ("Dear ", ","), ("[", "]"), ("", ".csv"), ("#", ""), ("", " (new)"))


@lru_cache(maxsize=1 << 14)
def _steps(wish: str, column: int) -> tuple[Step, ...]:
    return parse(re.sub(r"\bX\b", f"x{column}", wish))[0]


def tidy(steps: tuple[Step, ...]) -> tuple[Step, ...]:
    """Adjacent constants as one, and no empty ones."""
    tidied: list[Step] = []
    for are_constants, run in groupby(map(chain_of, steps), key=lambda chain: type(chain[0]) is str):
        chains = list(run)
        chains = [("".join(text for (text,) in chains),)] if are_constants else chains
        tidied += (to_step(chain) for chain in chains if chain != ("",))
    return tuple(tidied)


def sample_table(rng: Random, size: int) -> Trace:
    """A program on `size` rows, on all of which every step gives some text."""
    while True:
        kinds = [
            make(rng) for make in rng.choices(list(KINDS), list(KINDS.values()), k=rng.choice((1, 1, 1, 1, 2, 2, 3)))
        ]
        used = rng.sample(range(len(kinds)), rng.randint(1, len(kinds)))
        opening, closing = rng.choice(FRAMES)
        steps, joiner = [to_step((opening,))], to_step((rng.choice(JOINERS),))
        for column in used + used[:1] * (rng.random() < 0.1):
            steps += [*_steps(rng.choice(kinds[column].wishes), column), joiner]
        program = tidy((*steps[:-1], to_step((closing,))))
        rows = [tuple(kind.draw() for kind in kinds) for _ in range(size)]
        results = tuple(tuple(attempt(run, row) for row in rows) for run in map(runner, map(chain_of, program)))
        if all(map(all, results)):
            return Trace(tuple(zip(*rows, strict=True)), program, results)


def sample(rng: Random, split: str, train: bool) -> Trace:
    if split != SPLIT:
        raise ValueError(f"unknown split {split!r}; the text domain has only {SPLIT}")
    return sample_table(rng, rng.randint(1, MOST_EXAMPLES))
