import numpy as np
import pytest
import torch
from toy import toy_corpus

from fewshot_lib.errors import Diverged
from fewshot_lib.methods.protocol import Context, Learner, Rule
from fewshot_lib.methods.training import (
    PlateauSettings,
    TrainingSettings,
    steps_to_check,
    train_with_early_stopping,
)


class RightOnlyNearFour(torch.nn.Module, Learner):
    """Adam raises its one weight by 1 a step. It answers "every label" at 4, and nothing elsewhere."""

    def __init__(self):
        super().__init__()
        self.weight = torch.nn.Parameter(torch.zeros(()))

    def adapt(self, support):
        return Rule(lambda texts: np.full((len(texts), len(support.labels)), round(self.weight.item()) == 4))


def optimise(context, loss=lambda weight: -weight):
    model = RightOnlyNearFour()
    settings = TrainingSettings(steps=50, rate=1, check_every=2, patience=3, validation_episodes=2)
    validation = toy_corpus(True).validation
    return train_with_early_stopping(settings, model, lambda rng: [loss(model.weight)], validation, context)


def test_training_keeps_the_best_weights_and_stops_when_patience_runs_out():
    checkpoint = optimise(Context(n_way=10))  # More ways than meta-validation has labels.
    assert checkpoint.tensors["weight"].item() == pytest.approx(4)
    assert checkpoint.facts == {"best_step": 4}
    assert [row["step"] for row in checkpoint.curve] == [2, 4, 6, 8, 10]


def test_a_fixed_step_count_is_kept_without_validation():
    checkpoint = optimise(Context(stop_at=7))
    assert checkpoint.tensors["weight"].item() == pytest.approx(7)
    assert checkpoint.curve == []


def test_an_infinite_loss_is_reported_with_its_step():
    with pytest.raises(Diverged, match="step 1 "):
        optimise(Context(), loss=lambda weight: 1 / weight)


def test_doubling_checks_start_at_step_zero_and_end_at_the_last():
    assert steps_to_check(TrainingSettings(steps=100, check_every=20, doubling=True)) == [0, 20, 40, 80, 100]
    assert steps_to_check(TrainingSettings(steps=60, check_every=20)) == [20, 40, 60]


@pytest.mark.parametrize(
    ("settings", "checks"),
    [
        (TrainingSettings(steps=50, rate=1, check_every=2, patience=3, doubling=True), [0, 2, 4, 8]),
        (PlateauSettings(steps=50, rate=1, check_every=2, least_steps=16), [0, 2, 4, 8, 16]),
    ],
)
def test_the_untrained_start_is_a_score_to_beat_but_is_never_kept(settings, checks):
    model = RightOnlyNearFour()
    model.weight.data += 4
    validation = toy_corpus(True).validation
    checkpoint = train_with_early_stopping(settings, model, lambda _: [-model.weight], validation, Context())
    assert checkpoint.tensors["weight"].item() == pytest.approx(6)
    assert checkpoint.facts == {"best_step": 2}
    assert [row["step"] for row in checkpoint.curve] == checks
    assert checkpoint.curve[0]["validation"] > checkpoint.curve[1]["validation"]


@pytest.mark.parametrize(
    ("step", "scores", "stops"),
    [
        (320, [60, 50, 40, 30], False),  # It may be in a dip.
        (640, [50, 55, 60, 61, 62.5], False),
        (640, [50, 55, 60, 61, 61.9], True),
        (640, [50, 64, 60, 58, 62], True),  # It has risen, but not above its best.
    ],
)
def test_training_goes_on_until_a_doubling_gains_no_point(step, scores, stops):
    assert PlateauSettings().has_levelled_off(step, scores) == stops
