import evaluate

from tiips_hf import Program, ProgramSynthesisMetric, evaluate_metric
from tiips_hf.metrics import score

TASK = {
    "examples": [{"input": [[3, 2, 1]], "output": [2, 4, 6]}],
    "held_out": [{"input": [[1, 3, 2]], "output": [2, 4, 6]}],
    "program": "x0 = INPUT | x1 = Sort x0 | x2 = Map (*2) x1",
}
SCORES = {
    TASK["program"]: (1, 1, 1, 1),
    "x0 = INPUT | x1 = Sort x0 | x2 = ZipWith (+) x1 x1": (1, 1, 1, 0.5),
    "x0 = INPUT | x1 = Map (*2) x0 | x2 = Reverse x1": (1, 0, 0.5, 0),
    "x0 = INPUT | x1 = Sort x0": (0, 0, None, None),
}


def test_scores_worked_out_by_hand():
    assert {text: score(Program.parse(text, "lists"), TASK) for text in SCORES} == SCORES
    assert score(None, {"examples": TASK["examples"]}) == (0, None, None, None)


def test_the_evaluate_metric_gives_the_same_scores(tmp_path, monkeypatch):
    monkeypatch.setattr(evaluate.config, "HF_EVALUATE_OFFLINE", True)
    expected = {"fit": 60.0, "right": 40.0, "intent_match": 83.33, "syntactic_overlap": 50.0}
    for metric in (
        ProgramSynthesisMetric(cache_dir=tmp_path),
        evaluate.load(evaluate_metric.__file__, cache_dir=tmp_path),
    ):
        assert metric.compute(predictions=["", *SCORES], references=[TASK] * 5) == expected
