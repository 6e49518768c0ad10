"""Trains several small models on one GPU at once, on the rows and with the updates that Trainer would give each.

One such model leaves a GPU idle between its tiny kernels. Here each model's pass is a CUDA graph on a stream of its
own, and one optimizer updates them all. Without a GPU the same steps run plainly.
"""

import time
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple, cast

import torch
from torch import Tensor, nn
from torch.utils.data import DataLoader, Dataset
from tqdm import tqdm
from transformers import TrainerState, TrainingArguments, get_scheduler

from tiips_hf.dataset_builders.collator import StepCollator
from tiips_hf.dataset_builders.steps import SampledSteps
from tiips_hf.dsl import PAD
from tiips_hf.modeling_tiips import IGNORED_LABEL, TiipsModel
from tiips_hf.training.muon import Muon
from tiips_hf.training.recipe import Recipe
from tiips_hf.training.train import build_model, claim, latest_checkpoint, training_arguments

Batch = dict[str, Tensor]  # [model, row, ...]
STEPS_AHEAD = 3
SPARE_WIDTH = 16  # tokens; a batch that outgrows the first is padded to a multiple, so that few graphs serve all


class Job(NamedTuple):
    recipe: Recipe
    output: Path


@dataclass
class Batches(Dataset):
    streams: Sequence[SampledSteps]
    collator: StepCollator
    size: int

    def __getitem__(self, step: int) -> Batch:
        rows = [stream[step * self.size + row] for stream in self.streams for row in range(self.size)]
        return {name: tensor.unflatten(0, (-1, self.size)) for name, tensor in self.collator(rows).items()}


def _loss(model: nn.Module, batch: Batch) -> Tensor:
    return model(**batch).loss


def _record(work: Callable[[], None], stream: torch.cuda.Stream) -> torch.cuda.CUDAGraph:
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph, stream=stream, capture_error_mode="thread_local"):  # the loader has a thread too
        work()
    return graph


class Lockstep:
    def __init__(self, models: Sequence[TiipsModel], args: TrainingArguments) -> None:
        self.models, self.args, self.loss = nn.ModuleList(models).to(args.device).train(), args, _loss
        self.optimizer = Muon(self.models, args, recordable=args.device.type == "cuda")
        warmup, extras = args.get_warmup_steps(args.max_steps), cast(dict, args.lr_scheduler_kwargs)
        self.schedule = get_scheduler(args.lr_scheduler_type, self.optimizer, warmup, args.max_steps, extras)
        self.gradients = [list(map(torch.zeros_like, model.parameters())) for model in models]
        self.losses = torch.zeros(len(models), device=args.device)

    def _differentiate(self, number: int, batch: Batch) -> None:
        model, gradients = self.models[number], self.gradients[number]
        with torch.autocast(self.args.device.type, torch.bfloat16, self.args.bf16, cache_enabled=False):
            loss = self.loss(model, {name: tensor[number] for name, tensor in batch.items()})
        torch._foreach_copy_(
            gradients, [each.contiguous() for each in torch.autograd.grad(loss, [*model.parameters()])]
        )
        if limit := self.args.max_grad_norm:
            torch._foreach_mul_(gradients, (limit / (nn.utils.get_total_norm(gradients) + 1e-6)).clamp(max=1))
        self.losses[number].lerp_(loss.detach(), 0.02)

    def _update(self) -> None:
        for model, gradients in zip(self.models, self.gradients, strict=True):
            for parameter, gradient in zip(model.parameters(), gradients, strict=True):
                parameter.grad = gradient
        self.optimizer.step()

    def step(self, batch: Batch) -> None:
        for number in range(len(self.models)):
            self._differentiate(number, {name: tensor.to(self.args.device) for name, tensor in batch.items()})
        self._update()
        self.schedule.step()


class RecordedLockstep(Lockstep):
    def __init__(self, models: Sequence[TiipsModel], args: TrainingArguments, compiled: bool) -> None:
        super().__init__(models, args)
        self.loss = torch.compile(_loss, dynamic=False) if compiled else _loss
        self.streams = [torch.cuda.Stream() for _ in models]
        self.passes: list[tuple[Batch, list[torch.cuda.CUDAGraph]]] = []
        self.update: torch.cuda.CUDAGraph | None = None
        self.pending: deque[torch.cuda.Event] = deque()

    def _pass_for(self, batch: Batch) -> tuple[Batch, list[torch.cuda.CUDAGraph]]:
        """Graphs whose inputs have room for this batch."""
        for inputs, graphs in self.passes:
            if all(
                size <= room for name in batch for size, room in zip(batch[name].shape, inputs[name].shape, strict=True)
            ):
                return inputs, graphs
        inputs, graphs = {}, []
        for name, tensor in batch.items():
            shape = list(tensor.shape)
            if self.passes:
                axis = 2 if name == "labels" else 3  # of the tokens
                shape[axis] += -shape[axis] % SPARE_WIDTH
            inputs[name] = tensor.new_zeros(shape, device=self.args.device)
        for number, stream in enumerate(self.streams):
            torch.cuda.synchronize()
            with torch.cuda.stream(stream):
                self._differentiate(number, inputs)  # a first call sets things up, which a graph cannot hold
            graphs.append(_record(partial(self._differentiate, number, inputs), stream))
        self.loss = _loss  # the rare larger batches would not repay compiling
        self.losses.zero_()
        self.passes.append((inputs, graphs))
        return inputs, graphs

    def step(self, batch: Batch) -> None:
        (inputs, graphs), main = self._pass_for(batch), torch.cuda.current_stream()
        for name, tensor in batch.items():
            inputs[name].fill_(IGNORED_LABEL if name == "labels" else PAD)
            inputs[name][tuple(map(slice, tensor.shape))].copy_(tensor, non_blocking=True)
        for stream, graph in zip(self.streams, graphs, strict=True):
            stream.wait_stream(main)
            with torch.cuda.stream(stream):
                graph.replay()
        for stream in self.streams:
            main.wait_stream(stream)
        if self.update is None:
            self._update()
            self.update = _record(self._update, self.streams[0])
        else:
            self.update.replay()
        self.schedule.step()
        # A blocking event sleeps, where a full queue of kernels would spin on a core that the samplers need.
        self.pending.append(main.record_event(torch.cuda.Event(blocking=True)))
        if len(self.pending) > STEPS_AHEAD:
            self.pending.popleft().synchronize()


def train_in_lockstep(jobs: Sequence[Job], role: str, workers: int, compiled: bool = True) -> None:
    """Train one role of recipes that differ only in their data. `train` then finds it finished.

    It saves only at the end, so a stopped group starts over.
    """
    first = jobs[0].recipe
    args = training_arguments(first, role, jobs[0].output / role)
    if not first.models[role].muon or args.gradient_accumulation_steps > 1 or args.fp16:
        raise ValueError("training in lockstep needs muon, and takes neither accumulation nor fp16")
    for recipe, output in jobs:
        claim(output, role, recipe, init=None, processes=1)
    if not (jobs := [job for job in jobs if latest_checkpoint(job.output / role)[0] < args.max_steps]):
        return
    streams = [job.recipe.rows(role) for job in jobs]
    batches = Batches(streams, StepCollator(first.processor(), role), args.per_device_train_batch_size)
    batches[0]  # compiles the samplers once, before the workers fork
    on_gpu = args.device.type == "cuda"
    loader = iter(DataLoader(batches, None, sampler=range(args.max_steps), num_workers=workers, pin_memory=on_gpu))
    models = [build_model(job.recipe, role) for job in jobs]
    group = RecordedLockstep(models, args, compiled) if on_gpu else Lockstep(models, args)
    group.step(next(loader))
    started = time.monotonic()
    progress = tqdm(loader, f"{len(jobs)} of {role}", args.max_steps, initial=1, disable=args.disable_tqdm)
    for step, batch in enumerate(progress, 2):
        group.step(batch)
        if step % args.logging_steps == 0:
            progress.set_postfix_str("loss " + " ".join(f"{loss:.3f}" for loss in group.losses.tolist()))
    minutes = round((time.monotonic() - started) / 60 / len(jobs), 2)
    for job, model, loss in zip(jobs, models, group.losses.tolist(), strict=True):
        checkpoint = job.output / role / f"checkpoint-{args.max_steps}"
        model.save_pretrained(checkpoint)
        entry = {"step": args.max_steps, "loss": loss, "gpu_minutes" if on_gpu else "processor_minutes": minutes}
        TrainerState(global_step=args.max_steps, log_history=[entry]).save_to_json(f"{checkpoint}/trainer_state.json")
