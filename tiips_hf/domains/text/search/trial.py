"""Runs many steps on the same rows. They have most of their calls in common, and each is made once."""

from functools import cache

from tiips_hf.domains.text.language import FAILURES, OPERATIONS, Call, Chain, Row, bind
from tiips_hf.dsl import Column


class Trial:
    def __init__(self, rows: list[Row]) -> None:
        self.rows = rows
        self.answers, self.by_value = cache(self._answers), cache(self._apply)

    def _answers(self, chain: Chain) -> Column:
        """A chain's value for each row, or None where it fails."""
        if len(chain) == 1:
            return (
                chain * len(self.rows) if type(chain[0]) is str else tuple([row[chain[0].column] for row in self.rows])
            )
        # Equal numbers may still differ in the zeros that they were read with.
        apply = self._apply if OPERATIONS[chain[-1][0]].reads == "number" else self.by_value
        return apply(chain[-1], self.answers(chain[:-1]))

    def _apply(self, call: Call, values: Column) -> Column:
        function, results = bind(call), []
        for value, row in zip(values, self.rows, strict=True):
            try:
                results.append(None if value is None else function(value, row))
            except FAILURES:
                results.append(None)
        return tuple(results)
