"""Lays out states, goals and labels as tensors, for training and search alike."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Any, Self

import torch
from tokenizers import Tokenizer
from tokenizers.models import WordLevel
from transformers import AutoProcessor, PreTrainedTokenizerFast, ProcessorMixin
from transformers.utils import PROCESSOR_NAME

from tiips_hf.bundled import locate
from tiips_hf.configuration_tiips import TiipsConfig, TiipsPairConfig, read_settings
from tiips_hf.domains import get_domain
from tiips_hf.dsl import EOS, SEPARATOR, SPECIAL_TOKENS, Column, Domain, Query, State, pad
from tiips_hf.files import updating
from tiips_hf.modeling_tiips import IGNORED_LABEL

LABEL_MULTIPLE = 8  # few distinct batch shapes spare `torch.compile` from recompiling


class TiipsProcessor(ProcessorMixin):
    """Turns queries into model inputs: the domain's features, or with `features=False` the paper's plain tokens.

    With `history=False`, a model cannot tell inputs from the results of steps, nor a subgoal from a final target.
    The vocabularies are saved with a checkpoint, so that it is refused rather than misread if they ever differ.
    """

    def __init__(
        self,
        domain: str,
        features: bool = True,
        vocabularies: list[list[str]] | None = None,
        history: bool = True,
        **kwargs: Any,
    ) -> None:
        self.domain, self.features, self.history = domain, features, history
        self.vocabularies = [list(self.language.value_vocabulary), list(self.language.step_vocabulary)]
        if vocabularies not in (None, self.vocabularies):
            raise ValueError(f"this checkpoint's tokens are not those of the {domain} domain")
        if features and not self.language.feature_shapes:
            raise ValueError(f"the {domain} domain has no features; set features to false")
        super().__init__(**kwargs)

    @classmethod
    def from_pretrained(cls, name: str | PathLike, **kwargs: Any) -> Self:  # type: ignore[override]
        """Load from a bundled name, a folder or a Hub id."""
        # The inherited method would also load any model that the file names as its "audio tokenizer".
        settings, rest = read_settings(locate(name), PROCESSOR_NAME, **kwargs)
        if "domain" not in settings:
            raise ValueError(f"{name} holds no TIIPS processor: its {PROCESSOR_NAME} names no domain")
        return cls.from_dict(settings, **rest)

    def save_pretrained(self, save_directory: str | PathLike, *args: Any, **kwargs: Any) -> list[str]:
        """A processor that is already there stays whole if this fails."""
        with updating(save_directory) as draft:
            super().save_pretrained(str(draft), *args, **kwargs)
        return [str(Path(save_directory, PROCESSOR_NAME))]

    @property
    def language(self) -> Domain:
        return get_domain(self.domain)

    @property
    def tokenizer(self) -> PreTrainedTokenizerFast:  # type: ignore[override]
        """Names the synthesizer's tokens, so `decode` shows what it generated. Trainer reads the special ones here."""
        steps = Tokenizer(WordLevel({word: token for token, word in enumerate(self.language.step_vocabulary)}))
        special = dict(zip(("pad_token", "bos_token", "eos_token"), SPECIAL_TOKENS, strict=True))
        return PreTrainedTokenizerFast(tokenizer_object=steps, **special)

    def model_config(self, role: str, **settings: Any) -> TiipsConfig:
        """The configuration of a model that reads this processor's output."""
        values, steps = self.vocabularies
        if self.features and self.language.feature_shapes:
            for encoder, (groups, sizes) in zip(("state", "goal"), self.language.feature_shapes, strict=True):
                settings |= {f"{encoder}_feature_groups": groups, f"{encoder}_feature_sizes": list(sizes)}
        outputs = steps if role == "synthesizer" else values
        settings.setdefault("aligned_attention", role == "subgoal_model")
        return TiipsConfig(
            domain=self.domain, role=role, value_vocab_size=len(values), vocab_size=len(outputs), **settings
        )

    def check(self, config: TiipsConfig) -> None:
        """Refuse a model that does not read this processor's output."""
        if config.domain != self.domain:
            raise ValueError(f"the {config.role} is for {config.domain}, and the processor for {self.domain}")
        expected = self.model_config(config.role)
        if any(
            getattr(config, name) != getattr(expected, name) for name in ("state_feature_sizes", "goal_feature_sizes")
        ):
            raise ValueError(f"the {config.role} was trained on other features than the processor gives")

    def shown_examples(self, state: State) -> list[int]:
        """The examples that the models see: as many as in training, by repeating few or picking the largest of many."""
        count, wanted = len(state.output), self.language.num_examples
        if count <= wanted:
            return [e % count for e in range(wanted)]
        inputs = state.variables[: state.arity]
        return sorted(
            range(count), key=lambda e: -sum(len(self.language.encode_value(column[e])) for column in inputs)
        )[:wanted]

    def show(self, query: Query) -> Query:
        """A query cut down to the shown examples."""
        if set(map(len, (query.goal, *query.state.variables))) != {len(query.state.output)}:  # the kernels rely on it
            raise ValueError("a query needs one value per example in every column")
        if len(query.state.output) == self.language.num_examples:
            return query
        return query.select(self.shown_examples(query.state))

    def encode_subgoal(self, state: State, result: Column) -> list[int]:
        """The subgoal model's label: the shown examples' values, joined by separators."""
        ids: list[int] = []
        for e in self.shown_examples(state):
            ids += self.language.encode_value(result[e])
            ids.append(SEPARATOR)
        ids[-1] = EOS
        return ids

    def __call__(
        self, queries: Sequence[Query], labels: Sequence[Sequence[int]] | None = None
    ) -> dict[str, torch.Tensor]:  # type: ignore[override]
        language, queries = self.language, list(map(self.show, queries))
        if not self.history:
            queries = [Query(state._replace(arity=len(state.variables)), goal) for state, goal, _ in queries]
        if self.features:
            names = ("input_ids", "state_features", "goal_ids", "goal_features")
            arrays = dict(zip(names, language.featurize(queries), strict=True))
        else:
            states = [
                language.encode_variables(row) for query in queries for row in zip(*query.state.variables, strict=True)
            ]
            goals = [language.encode_value(value) for query in queries for value in query.goal]
            shape = (len(queries), language.num_examples, -1)
            arrays = {"input_ids": pad(states).reshape(shape), "goal_ids": pad(goals).reshape(shape)}
        if labels is not None:
            arrays["labels"] = pad(labels, IGNORED_LABEL, LABEL_MULTIPLE)
        return {name: torch.from_numpy(array) for name, array in arrays.items()}


for config_class in (TiipsConfig, TiipsPairConfig):
    AutoProcessor.register(config_class, TiipsProcessor)
