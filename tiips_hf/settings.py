"""The options of a search."""

from dataclasses import dataclass

import numpy as np

from tiips_hf.limits import check_choice
from tiips_hf.search import STRATEGIES

MODES = ("rank", "generate", "exhaustive")
LIMITS = {"num_beams": 1_000, "max_steps": 100, "bound": 10**18}


@dataclass(frozen=True)
class Settings:
    strategy: str = "tiips"
    mode: str = "rank"
    num_beams: int = 10  # in `rank`, the widths are multiples of it
    max_steps: int | None = None  # by default the domain's, which in `generate` is the paper's
    timeout: float = 60.0  # seconds per task; only a safety stop
    bound: int | None = None  # a step fails if it makes a larger number; the paper's benchmark has 50
    masks: bool = True  # whether `generate` keeps malformed, failing and repeated steps out of its beam

    def __post_init__(self) -> None:
        check_choice("strategy", self.strategy, STRATEGIES)
        check_choice("mode", self.mode, MODES)
        for name, limit in LIMITS.items():
            value = getattr(self, name)
            if (value is not None or name == "num_beams") and not (
                isinstance(value, int | np.integer) and 1 <= value <= limit
            ):
                raise ValueError(f"{name} must be a whole number from 1 to {limit:,}, not {value!r}")
        if not (isinstance(self.timeout, int | float) and self.timeout > 0):
            raise ValueError(f"timeout must be a positive number of seconds, not {self.timeout!r}")
