"""Whether fine-tuning helps on one family of tasks: four higher-order steps, on lists of 6 to 12 numbers up to 500."""

from random import Random
from tempfile import TemporaryDirectory
from typing import Any

from transformers import Trainer, TrainingArguments

from tiips_hf import Program, ProgramError, StepCollator, TiipsPipeline, steps_dataset
from tiips_hf.domains.lists.sampling import HIGHER_ORDER, draw
from tiips_hf.domains.splits import Plan
from tiips_hf.metrics import percentages, score

EXAMPLES, HELD_OUT = 3, 5


def shifted_tasks(seed: str, count: int) -> list[dict[str, Any]]:
    rng, tasks = Random(seed), []
    while len(tasks) < count:
        trace = draw(rng, Plan((HIGHER_ORDER,) * 4), reach=3)
        program = Program("lists", trace.steps, len(trace.inputs))
        inputs = [
            [
                rng.randrange(10) if isinstance(column[0], int) else rng.choices(range(-500, 501), k=rng.randint(6, 12))
                for column in trace.inputs
            ]
            for _ in range(EXAMPLES + HELD_OUT)
        ]
        try:
            rows = [{"input": arguments, "output": program(*arguments)} for arguments in inputs]
        except ProgramError:
            continue
        tasks.append({"program": str(program), "examples": rows[:EXAMPLES], "held_out": rows[EXAMPLES:]})
    return tasks


def measure(pipe: TiipsPipeline, tasks: list[dict[str, Any]]) -> dict[str, float | None]:
    results = pipe(tasks, mode="generate", strategy="baseline", max_steps=4)
    return percentages([score(result.program, task) for result, task in zip(results, tasks, strict=True)])


def main() -> None:
    pipe, unseen = TiipsPipeline.from_pretrained("tiips-lists", device="cpu"), shifted_tasks("measure", 300)
    before = measure(pipe, unseen)
    rows = steps_dataset(shifted_tasks("learn", 3000), "lists", final_target_share=1.0)
    with TemporaryDirectory() as folder:
        options: dict[str, Any] = {"num_train_epochs": 1, "per_device_train_batch_size": 32, "learning_rate": 5e-4}
        args = TrainingArguments(folder, remove_unused_columns=False, use_cpu=True, save_strategy="no", **options)
        Trainer(pipe.model.synthesizer, args, StepCollator(pipe.processor, "synthesizer"), rows).train()
    print(f"before: {before}\nafter {len(rows):,} rows: {measure(pipe, unseen)}")


if __name__ == "__main__":
    main()
