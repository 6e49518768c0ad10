"""Runs many steps on the same rows. They have most of their calls in common, and each is made once."""

from functools import cache

from tiips_hf.domains.text.language import OPERATIONS, Call, Chain, Row, apply_to_all
from tiips_hf.dsl import Column


class Trial:
    def __init__(self, rows: list[Row]) -> None:
        self.columns = list(zip(*rows, strict=True))
        self.answers, self.by_value = cache(self._answers), cache(self._apply)

    def _answers(self, chain: Chain) -> Column:
        """A chain's value for each row, or None where it fails."""
        if len(chain) == 1:
            return chain * len(self.columns[0]) if type(chain[0]) is str else self.columns[chain[0].column]
        # Equal numbers may still differ in the zeros that they were read with.
        apply = self._apply if OPERATIONS[chain[-1][0]].reads == "number" else self.by_value
        return apply(chain[-1], self.answers(chain[:-1]))

    def _apply(self, call: Call, values: Column) -> Column:
        return tuple(apply_to_all(call, values, self.columns))
