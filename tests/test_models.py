from functools import partial
from random import Random

import numpy as np
import pytest
import torch

from tiips_hf import StepCollator, TiipsConfig, TiipsPair, TiipsProcessor, TiipsSubgoalModel, TiipsSynthesizer
from tiips_hf.configuration_tiips import ROLES
from tiips_hf.dataset_builders.steps import SampledSteps
from tiips_hf.decoding import beam_search, score_sequences
from tiips_hf.dsl import BOS, EOS, SEPARATOR, Query, pad
from tiips_hf.layers import FEW_KEYS, HIDDEN, attend, relative_bucket

pytestmark = pytest.mark.usefixtures("no_gradients")


@pytest.fixture
def no_gradients():
    with torch.no_grad():
        yield


def rows(name, count):
    steps = SampledSteps(name, "in_distribution", seed=0, final_target_share=0.5, fewer_examples_share=0.2)
    return [steps[index] for index in range(count)]


def query(row):
    return Query(row.state, row.subgoal if row.guided else row.target, row.guided)


def log_probability(model, inputs, sequence):
    return -len(sequence) * model(**inputs, labels=torch.tensor([sequence])).loss.item()


def test_buckets_follow_the_references_formula():
    two_way = {0: 0, -7: 7, 1: 17, 7: 23, 8: 24, -8: 8, -11: 9, 20: 27, -59: 15, 60: 31, -500: 15}
    assert {d: relative_bucket(d, 32, 60, causal=False) for d in two_way} == two_way
    causal = {3: 0, 0: 0, -15: 15, -16: 16, -30: 23, -60: 31, -500: 31}
    assert {d: relative_bucket(d, 32, 60, causal=True) for d in causal} == causal
    assert [relative_bucket(d, 32, 20, causal=True) for d in (-17, -20, -25)] == [17, 20, 20]


@pytest.mark.parametrize("count", [1, 6, FEW_KEYS - 1])
def test_attention_to_few_keys_gives_torchs_values_and_gradients(count):
    torch.manual_seed(count)
    inputs = [torch.randn(3, 4, *shape) for shape in ((5, 8), (count, 8), (count, 8), (5, count))]
    inputs[-1][0, :, :, 1:] = HIDDEN
    ours = torch.func.vjp(partial(attend, dropout=0.0), *inputs)
    torchs = torch.func.vjp(torch.nn.functional.scaled_dot_product_attention, *inputs)
    torch.testing.assert_close(ours[0], torchs[0])
    torch.testing.assert_close(ours[1](inputs[0]), torchs[1](inputs[0]))


@pytest.mark.parametrize(
    ("opens", "expected"), [(False, [0, 1, 2, 3, 60, 61, 120]), (True, [0, 1, 2, 60, 61, 120, 121])]
)
def test_aligned_positions_jump_to_the_next_example(tiny_pair, opens, expected):
    model = tiny_pair("lists", separator_opens_example=opens)[0].subgoal_model
    positions = model.decoder_positions(torch.tensor([[BOS, 9, 9, SEPARATOR, 9, SEPARATOR, 9]]))
    assert positions[0].T.tolist() == [list(range(7)), expected]


def test_features_stay_within_their_declared_sizes(domain):
    queries = list(map(query, rows(domain.name, 2000)))
    extreme = {"lists": (10**18, -(10**18), 0, 3) * 30, "strings": "aB3 -," * 100}[domain.name]
    queries.append(queries[0]._replace(state=domain.start(((extreme,),)), goal=(extreme[::-1],)))
    batch = TiipsProcessor(domain.name)(queries)
    for name, shape in zip(("state_features", "goal_features"), domain.feature_shapes, strict=True):
        assert (batch[name].flatten(0, -2).amax(0).numpy() < shape.sizes).all()


@pytest.mark.parametrize("history", [True, False])
@pytest.mark.parametrize(("goal", "shows"), [(40, True), ((40,) * 11, True), ((40,) * 12, False), ((40,) * 30, True)])
def test_the_end_of_a_long_list_shows_unless_the_goal_may_have_been_cut_short(goal, shows, history):
    processor = TiipsProcessor("lists", history=history)
    states = (processor.language.start((((*range(1, 30), last),),)) for last in (40, 41))
    first, second = processor([Query(state, (goal,), guided=True) for state in states])["state_features"]
    assert torch.equal(first, second) != shows


@pytest.mark.parametrize("features", [True, False])
@pytest.mark.parametrize("role", ROLES)
class TestEitherModel:
    @pytest.fixture(autouse=True)
    def build(self, tiny_pair, domain, role, features):
        pair, self.processor = tiny_pair(domain.name, features)
        self.model, self.rows = getattr(pair, role), rows(domain.name, 6)
        self.queries, self.collate = list(map(query, self.rows)), StepCollator(self.processor, role)

    def test_padding_and_training_mode_change_nothing(self):
        together = self.model(**self.collate(self.rows)).logits
        assert torch.allclose(self.model.train()(**self.collate(self.rows)).logits, together, atol=1e-4)
        for row, logits in zip(self.rows, together, strict=True):
            alone = self.model.eval()(**self.collate([row])).logits[0]
            assert torch.allclose(alone, logits[: len(alone)], atol=1e-4)

    def test_cached_generate_matches_uncached_and_teacher_forcing(self):
        inputs = self.processor(self.queries[:1])
        self.model.head.bias[SEPARATOR] += 2  # so that aligned attention has examples to move between
        options = {"num_beams": 3, "max_new_tokens": 8, "length_penalty": 0.0, "suppress_tokens": [0, EOS]}
        options |= {"return_dict_in_generate": True, "output_scores": True}
        cached, uncached = (self.model.generate(**inputs, **options, use_cache=flag) for flag in (True, False))
        assert cached.sequences.tolist() == uncached.sequences.tolist()
        expected = log_probability(self.model, inputs, cached.sequences[0, 1:].tolist())
        assert cached.sequences_scores.item() == pytest.approx(expected, abs=1e-3)

    def test_tree_scores_match_teacher_forcing(self):
        rng = Random(0)
        answers = [
            sorted({tuple(rng.choices((SEPARATOR, 5, 6), k=rng.randint(1, longest))) for _ in range(count)})
            for count, longest in ((30, 4), (1, 3), (25, 40))
        ]
        encoding = self.model.encoder.encode(**self.processor(self.queries[:3]))
        scores = score_sequences(self.model, encoding, [pad(group) for group in answers])
        for asked, group, found in zip(self.queries, answers, scores, strict=False):
            expected = [log_probability(self.model, self.processor([asked]), sequence) for sequence in group]
            assert np.allclose(found, expected, atol=1e-3)

    def test_a_wide_beam_finds_the_best_sequences_across_queries(self):
        def allowed(source, prefix):
            return [EOS] if len(prefix) == 2 else [SEPARATOR, 5, EOS]

        starts = [0.0, -0.5]
        encoding = self.model.encoder.encode(**self.processor(self.queries[:2]))
        found = beam_search(
            self.model, encoding, starts, allowed, lambda *sequence: sequence, 8, lambda work: None, 0.2
        )
        sequences = [(), (SEPARATOR,), (5,), *((a, b) for a in (SEPARATOR, 5) for b in (SEPARATOR, 5))]

        def score(source, tokens):
            labels = torch.tensor([(*tokens, EOS)[:2]])  # the end after two tokens is forced, and so free
            odds = self.model(**self.processor([self.queries[source]]), labels=labels).logits[0].softmax(-1)
            return (0.8 * odds.gather(1, labels.T) + 0.2 / 3).log().sum().item()

        expected = {
            (source, tokens): start + score(source, tokens)
            for source, start in enumerate(starts)
            for tokens in sequences
        }
        assert [decoded[:2] for decoded in found] == sorted(expected, key=expected.get, reverse=True)[:8]
        assert np.allclose(
            [decoded.score for decoded in found], [expected[decoded[:2]] for decoded in found], atol=1e-3
        )

    def test_sequences_with_no_outcome_or_a_repeated_one_take_no_place(self):
        def allowed(source, prefix):
            return [EOS] if prefix else [5, 6, 7, 8]

        encoding = self.model.encoder.encode(**self.processor(self.queries[:1]))
        search = partial(beam_search, self.model, encoding, [0.0], allowed, spend=lambda work: None)
        best, second, third, fourth = (decoded.tokens for decoded in search(lambda _, tokens: tokens, 4))
        outcomes = {best: None, second: "a", third: "a", fourth: "b"}
        assert [decoded.tokens for decoded in search(lambda _, tokens: outcomes[tokens], 2)] == [second, fourth]


def test_a_saved_pair_and_processor_load_unchanged(tiny_pair, domain, tmp_path):
    pair, processor = tiny_pair(domain.name)
    pair.save_pretrained(tmp_path)
    processor.save_pretrained(tmp_path)
    loaded, loaded_processor = TiipsPair.from_pretrained(tmp_path), TiipsProcessor.from_pretrained(tmp_path)
    for role in ROLES:
        before, after = (StepCollator(either, role)(rows(domain.name, 4)) for either in (processor, loaded_processor))
        assert torch.equal(getattr(pair, role)(**before).logits, getattr(loaded, role)(**after).logits)


def test_the_wrong_checkpoint_is_refused_by_name(tiny_pair, tmp_path):
    pair, _ = tiny_pair("lists")
    pair.subgoal_model.save_pretrained(tmp_path / "part")
    pair.save_pretrained(tmp_path / "pair")
    assert TiipsSubgoalModel.from_pretrained(tmp_path / "part").config.role == "subgoal_model"
    with pytest.raises(ValueError, match="role is subgoal_model"):
        TiipsSynthesizer.from_pretrained(tmp_path / "part")
    with pytest.raises(ValueError, match="model type is tiips"):
        TiipsPair.from_pretrained(tmp_path / "part")
    with pytest.raises(ValueError, match="model type is tiips-pair"):
        TiipsSynthesizer.from_pretrained(tmp_path / "pair")
    with pytest.raises(ValueError, match="format version 99"):
        TiipsConfig(format_version=99)
    with pytest.raises(ValueError, match="tokens are not those"):
        TiipsProcessor("lists", vocabularies=[["a"], ["b"]])


def test_saving_in_shards_supersedes_the_single_file_and_back(tiny_pair, tmp_path):
    pair, _ = tiny_pair("lists")
    for number, size in enumerate(("1GB", "50KB", "1GB")):
        pair.synthesizer.head.bias.fill_(number)
        pair.save_pretrained(tmp_path, max_shard_size=size)
        assert TiipsPair.from_pretrained(tmp_path).synthesizer.head.bias[0] == number
    assert [path.name for path in tmp_path.glob("model*")] == ["model.safetensors"]
