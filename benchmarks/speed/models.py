"""Decoding at the paper's size, the samplers and training."""

import time
from collections.abc import Iterator
from pathlib import Path
from random import Random
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any

import torch
from transformers import T5Config, T5ForConditionalGeneration, TrainerCallback

from benchmarks.speed.measuring import Figure, figure, seconds
from tiips_hf import TiipsPair, get_domain
from tiips_hf.configuration_tiips import ROLES
from tiips_hf.domains.splits import SPLITS
from tiips_hf.dsl import EOS, PAD, Query
from tiips_hf.proposers import GenerateSteps
from tiips_hf.search import Budget, Node
from tiips_hf.training.recipe import load_recipe
from tiips_hf.training.train import build_model, build_trainer

BEAM = 10
AUTHORS_STEPS_A_SECOND = {"lists": 63, "strings": 9_100}
WARM_UP, TIMED_STEPS = 5, 30


def _t5_like(config: Any) -> T5ForConditionalGeneration:
    sizes = T5Config(
        vocab_size=max(config.vocab_size, config.value_vocab_size),
        d_model=config.hidden_size,
        d_kv=config.hidden_size // config.num_attention_heads,
        d_ff=config.intermediate_size,
        num_heads=config.num_attention_heads,
        num_layers=config.num_state_layers + config.num_goal_layers,
        num_decoder_layers=config.num_hidden_layers,
        decoder_start_token_id=PAD,
        eos_token_id=EOS,
    )
    return T5ForConditionalGeneration(sizes).eval()


@torch.inference_mode()
def generate(seed: int) -> Iterator[Figure]:
    """Both have random weights. T5 reads the same tokens, and writes as many as the true step has."""
    for name in AUTHORS_STEPS_A_SECOND:
        recipe, domain, rng = load_recipe("paper", domain=name), get_domain(name), Random(seed)
        pair, processor = (
            TiipsPair.from_models(*(build_model(recipe, role) for role in ROLES)).eval(),
            recipe.processor(),
        )
        t5, times = _t5_like(pair.config.synthesizer), []
        for _ in range(5):
            trace = domain.sample(rng, "in_distribution", True)
            start, targets = domain.start(trace.inputs), domain.states(trace)[-1].output
            propose = GenerateSteps(pair, processor, Budget(float("inf"), float("inf")), None, BEAM, targets, True)
            beam = [Node(start, targets, score=-place / BEAM) for place in range(BEAM)]
            inputs = processor([Query(start, targets)])
            ids = torch.cat([inputs["input_ids"], inputs["goal_ids"]], -1).view(1, -1)
            ids, length = ids[ids != PAD][None], len(trace.steps[0]) + 1
            options = {
                "num_beams": BEAM,
                "num_return_sequences": BEAM,
                "min_new_tokens": length,
                "max_new_tokens": length,
            }
            one_by_one = sum(seconds(t5.generate, ids, **options) for _ in beam)
            together = seconds(t5.generate, ids.repeat(BEAM, 1), **options)
            times.append((seconds(list, propose(beam, guided=False)), one_by_one, together))
        ours, one_by_one, together = map(median, zip(*times, strict=True))
        work = f"A `generate` step of {BEAM} hypotheses at the paper's size, {name}"
        yield figure(work, ours, "T5, a call per hypothesis", one_by_one)
        yield figure(work, ours, "T5, one call", together)


def samplers(seed: int) -> Iterator[Figure]:
    for name, theirs in AUTHORS_STEPS_A_SECOND.items():
        domain, rng, rates = get_domain(name), Random(seed), []
        domain.sample(rng, SPLITS[0], True)
        for split in SPLITS:
            started = time.perf_counter()
            steps = sum(len(domain.sample(rng, split, True).steps) for _ in range(3000))
            rates.append(steps / (time.perf_counter() - started))
        for which, rate in (("median", median(rates)), ("slowest", min(rates))):
            yield figure(
                f"Sampling {name} on one core, {which} split", rate, "the authors', as stated", theirs, "steps/s"
            )


class StepClock(TrainerCallback):
    def __init__(self) -> None:
        self.times: list[float] = []

    def on_step_end(self, *_: Any, **__: Any) -> None:
        self.times.append(time.perf_counter())


def _training_step(name: str, seed: int, is_held: bool) -> float:
    recipe, clock = load_recipe(name, seed=seed), StepClock()
    settings = recipe.models["synthesizer"]
    settings.training = settings.training | {"max_steps": WARM_UP + TIMED_STEPS, "save_strategy": "no"}
    with TemporaryDirectory() as folder:
        trainer = build_trainer(recipe, "synthesizer", Path(folder))
        if is_held:
            batch = trainer.data_collator([trainer.train_dataset[row] for row in range(trainer.args.train_batch_size)])
            trainer.train_dataset, trainer.data_collator = range(10**6), lambda _: batch
            trainer.args.dataloader_num_workers = 0
        trainer.args.disable_tqdm = True
        trainer.callback_handler.callbacks[1:] = [clock]  # all but the first only print
        trainer.train()
    return (clock.times[-1] - clock.times[WARM_UP - 1]) / TIMED_STEPS


def training(seed: int) -> Iterator[Figure]:
    for name in ("lists", "strings", "text"):
        ours, held = (_training_step(name, seed, is_held) for is_held in (False, True))
        yield figure(f"A training step of the {name} synthesizer", ours, "one batch held in memory", held)
