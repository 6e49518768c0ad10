"""Whether CUDA gives the CPU's programs, and how fast a batch runs on each: python -m benchmarks.cuda TASKS"""

import sys
import time

from benchmarks.speed.workloads import tasks
from tiips_hf import TiipsPipeline
from tiips_hf.markdown import table

# Shorter list programs never reach the models in `rank`.
SPLITS = {"lists": "length", "strings": "in_distribution", "text": "in_distribution"}


def compare(name: str, count: int) -> list[list[str]]:
    records, lines = tasks(name, count, seed=0, split=SPLITS[name]), []
    pipes = [TiipsPipeline.from_pretrained(f"tiips-{name}", device=device) for device in ("cpu", "cuda")]
    for mode in ("rank", "generate"):
        programs, rates = [], []
        for pipe in pipes:
            pipe(records[0], mode=mode)
            started = time.perf_counter()
            programs.append([result.program for result in pipe(records, mode=mode, num_workers=1)])
            rates.append(f"{count / (time.perf_counter() - started):.1f}")
        same = sum(ours == theirs for ours, theirs in zip(*programs, strict=True))
        lines.append([name, f"`{mode}`", f"{same} of {count}", *rates])
    return lines


if __name__ == "__main__":
    header = ["Tasks", "Mode", "Same program", "Tasks/s on one core", "Tasks/s on CUDA"]
    print(table(header, [line for name in SPLITS for line in compare(name, int(sys.argv[1]))]))
