"""Plain enumeration of list steps, through the grammar and the interpreter alone."""

from tiips_hf import get_domain
from tiips_hf.dsl import EOS

LISTS = get_domain("lists")


def all_steps(state, prefix=()):
    for token in LISTS.next_step_tokens(prefix, state):
        yield from [prefix] if token == EOS else all_steps(state, (*prefix, token))


def children(state):
    results = ((step, LISTS.execute(step, state, 50)) for step in all_steps(state))
    return [(step, result) for step, result in results if result is not None]
