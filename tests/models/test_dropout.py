"""Masks that are read from one long mask. The pins hold which ones a seed gives."""

import pytest
import torch

from fewshot_lib.models.dropout import Dropout


@pytest.mark.parametrize("rate", [0.2, 0.5])
def test_it_drops_its_share_of_every_feature_and_keeps_the_mean(rate):
    torch.manual_seed(0)
    dropped = Dropout(rate)(torch.ones(20_000, 8))
    torch.testing.assert_close((dropped == 0).float().mean(0), torch.full((8,), rate), atol=0.015, rtol=0)
    assert dropped.max() == pytest.approx(1 / (1 - rate))


def test_two_masks_are_independent():
    torch.manual_seed(0)
    first, second = (Dropout(0.25)(torch.ones(500, 64)) for _ in range(2))
    assert ((first == 0) & (second == 0)).float().mean().item() == pytest.approx(0.25**2, abs=0.01)


def test_outside_training_it_changes_nothing():
    assert Dropout(0.5).eval()(torch.ones(9, 9)).eq(1).all()
