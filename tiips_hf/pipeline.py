"""Examples in, a program out."""

from collections.abc import Iterable, Iterator, Mapping, Sized
from contextlib import nullcontext
from dataclasses import fields
from itertools import chain, count, islice
from os import PathLike
from typing import Any

import numpy as np
import torch
from torch.utils.data import Dataset
from transformers import AutoModel, Pipeline
from transformers.pipelines import PIPELINE_REGISTRY

from tiips_hf.bundled import BUNDLED, locate
from tiips_hf.checkpoints import WEIGHT_FILES
from tiips_hf.configuration_tiips import ROLES, TiipsConfig, read_settings
from tiips_hf.dsl import EOS, Query, pad
from tiips_hf.files import updating
from tiips_hf.modeling_tiips import TiipsModel, TiipsPair, TiipsSubgoalModel
from tiips_hf.parallel import parallel_map
from tiips_hf.processing_tiips import TiipsProcessor
from tiips_hf.result import Result
from tiips_hf.runtime import collector_paused, one_thread
from tiips_hf.settings import Settings
from tiips_hf.solver import Solver
from tiips_hf.tasks import MAX_EXAMPLES, Task, TaskError
from tiips_hf.trees import merge

TASK = "program-synthesis"
LARGEST_SMALL_MODEL = 256  # in width
SETTINGS = [setting.name for setting in fields(Settings)]


def _is_task(item: object) -> bool:
    """Whether an item of the input is a task of a batch, rather than an example of the only task."""
    if isinstance(item, Mapping):
        return not {str(key).lower() for key in item} & {"input", "output"}
    return isinstance(item, Task)


class TiipsPipeline(Pipeline):
    """Finds a program that fits a few examples.

    >>> pipe = TiipsPipeline.from_pretrained("tiips-lists")
    >>> pipe([([3, 1, 2], [6, 4, 2]), ([5], [10]), ([0, 4], [8, 0])]).program([7, 9])
    [18, 14]

    The fields of `Settings` can be given here, as defaults, or with each call.
    """

    _load_processor: Any = True
    _load_tokenizer = _load_image_processor = _load_video_processor = _load_feature_extractor = False  # type: ignore[assignment]

    model: TiipsPair
    processor: TiipsProcessor

    def __init__(
        self,
        model: TiipsPair | TiipsModel,
        processor: TiipsProcessor,
        subgoal_model: TiipsModel | str | PathLike | None = None,
        **kwargs: Any,
    ) -> None:
        """`model` is a pair, or a synthesizer to go with `subgoal_model`."""
        if isinstance(subgoal_model, str | PathLike):
            subgoal_model = TiipsSubgoalModel.from_pretrained(subgoal_model)
        if isinstance(subgoal_model, TiipsModel):
            model = TiipsPair.from_models(model.synthesizer if isinstance(model, TiipsPair) else model, subgoal_model)
        if not isinstance(model, TiipsPair):
            raise ValueError(
                f"{model.name_or_path} holds only a {model.config.role}; name a pair, or add subgoal_model="
            )
        for role in ROLES:
            processor.check(getattr(model.config, role))
        super().__init__(model.eval(), processor=processor, **{"task": TASK, **kwargs})
        width = max(getattr(model.config, role).hidden_size for role in ROLES)
        # Threads slow a small model down. Without them, a batch can have the cores, and its sums round the same way.
        self.is_single_threaded = self.device.type == "cpu" and width <= LARGEST_SMALL_MODEL
        self._compile()

    @classmethod
    def from_pretrained(
        cls,
        name: str | PathLike,
        subgoal_model: TiipsModel | str | PathLike | None = None,
        dtype: torch.dtype | str = torch.float32,
        revision: str = "main",
        token: str | bool | None = None,
        **kwargs: Any,
    ) -> "TiipsPipeline":
        """Load a bundled pair (`tiips-lists`, `tiips-strings` or `tiips-text`), a folder or a Hub id.

        With `subgoal_model`, `name` may hold the synthesizer alone. `revision` and `token` apply to both.
        """
        if isinstance(device := kwargs.get("device"), str):
            try:
                torch.empty(0, device=device)
            except (RuntimeError, AssertionError, ImportError):
                raise ValueError(f"torch has no device {device!r} on this machine") from None
        hub: dict[str, Any] = {"revision": revision, "token": token}
        kind = read_settings(locate(name), **hub)[0].get("model_type")
        model = (TiipsModel if kind == TiipsConfig.model_type else TiipsPair).from_pretrained(name, dtype=dtype, **hub)
        if isinstance(subgoal_model, str | PathLike):
            subgoal_model = TiipsSubgoalModel.from_pretrained(subgoal_model, **hub)
        return cls(model, TiipsProcessor.from_pretrained(name, **hub), subgoal_model, **kwargs)

    def save_pretrained(self, save_directory: str | PathLike, **kwargs: Any) -> None:
        # The inherited method would write this file into the folder, and loading would then ask to trust it.
        with updating(save_directory, WEIGHT_FILES) as draft:
            self.model.save_pretrained(draft, **kwargs)
            self.processor.save_pretrained(draft, **kwargs)

    def _compile(self) -> None:
        """Compile the kernels or load them from the cache, so that no task's time or timeout pays for it."""
        domain = self.processor.language
        inputs, targets = domain.example
        settings = Settings(mode="exhaustive", timeout=float("inf"))
        Solver(self.model, self.processor, Task(domain.name, inputs, targets), settings).solve()
        domain.workspace(inputs, targets).candidates(domain.start(inputs))
        self.processor([Query(domain.start(inputs), targets)])
        merge(pad([(EOS,)]), np.zeros(1, np.int64))

    def workers(self, wanted: int | None = None) -> int:
        """How many processes a batch is spread over: by default, as many as torch has threads."""
        wanted = self._num_workers if wanted is None else wanted
        return (torch.get_num_threads() if wanted is None else wanted) if self.is_single_threaded else 1

    def __call__(  # type: ignore[override]
        self, inputs: Any, *, num_workers: int | None = None, batch_size: int | None = None, **settings: Any
    ) -> Any:
        """Solve one task (a list of examples, or a record with `examples`), or a batch of records.

        A list of records gives a list of results, and an iterator or `Dataset` a lazy iterator. A malformed task
        raises `TaskError` when alone; in a batch its result has the message as its `reason`.
        A batch is spread over `num_workers` processes, which read ahead; an iterator therefore needs it given.
        `batch_size` changes nothing, because each search batches its own calls to the models.
        """
        chosen = self._forward_params | self._sanitize_parameters(**settings)[1]
        workers = self.workers(num_workers) if num_workers or self._num_workers or isinstance(inputs, Sized) else 1
        if isinstance(inputs, list | tuple):
            if any(map(_is_task, inputs)):
                return list(self._run_batch(inputs, chosen, workers))
        elif isinstance(inputs, Iterable | Dataset) and not isinstance(inputs, Mapping | str):
            items = iter(inputs)
            first = list(islice(items, 1))
            if not first or _is_task(first[0]) or not isinstance(first[0], Mapping | list | tuple):
                return self._run_batch(chain(first, items), chosen, workers)
            inputs = [*first, *islice(items, MAX_EXAMPLES)]  # examples, as from zip(inputs, outputs)
        return self.run_single(inputs, {}, chosen, {})

    def _run_batch(self, tasks: Iterable[Any], settings: dict[str, Any], workers: int) -> Iterator[Result]:
        def read(number: int, task: Any) -> Task | Result:
            try:
                return self.preprocess(task)
            except TaskError as error:
                return Result(reason=f"task {number}: {error}")

        def solve(task: Task | Result) -> Result:
            return task if isinstance(task, Result) else self.run_single(task, {}, settings, {})

        return parallel_map(solve, map(read, count(1), tasks), workers)

    def _sanitize_parameters(self, **settings: Any) -> tuple[dict, dict, dict]:
        if unknown := settings.keys() - set(SETTINGS):
            raise TypeError(f"unknown setting {min(unknown)!r}; choose from {', '.join(SETTINGS)}")
        settings = {name: value for name, value in settings.items() if value is not None}
        Settings(**settings)
        return {}, settings, {}

    def preprocess(self, input_: Any, **_: Any) -> Task:  # type: ignore[override]
        task = input_ if isinstance(input_, Task) else Task.read(input_, self.processor.domain)
        if task.domain != self.processor.domain:
            raise TaskError(f"this is a task on {task.domain}, and the model is for {self.processor.domain}")
        return task

    def get_inference_context(self) -> type[torch.inference_mode]:
        return torch.inference_mode

    def _forward(self, task: Task, **settings: Any) -> Result:  # type: ignore[override]
        with one_thread() if self.is_single_threaded else nullcontext(), collector_paused():
            return Solver(self.model, self.processor, task, Settings(**settings)).solve()

    def postprocess(self, result: Result, **_: Any) -> Result:  # type: ignore[override]
        return result


PIPELINE_REGISTRY.register_pipeline(
    TASK, TiipsPipeline, AutoModel, default={"model": (locate(BUNDLED["lists"]), "main")}
)
