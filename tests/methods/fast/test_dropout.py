"""Masks that are read from one long mask. The pins hold which ones a seed gives."""

import pytest
import torch

from fewshot_lib.methods.fast.dropout import reusing_masks
from fewshot_lib.models.attentive import AttentiveNetwork
from fewshot_lib.models.encoders import ENCODERS
from fewshot_lib.models.tokens import Tokens

TOKENS = Tokens(torch.eye(5), torch.arange(500) % 5, torch.tensor([1, 99, 400]))


def network_of(encoder):
    torch.manual_seed(0)
    return AttentiveNetwork(ENCODERS[encoder](5, 64, 0.25), torch.zeros(5), attentive=True)


def states(network):
    torch.manual_seed(1)
    return network.encoder(TOKENS)


def test_a_mask_keeps_the_mean_and_is_another_each_time():
    network = network_of("tcn")
    with reusing_masks(network):
        network(TOKENS)
        first, second = (network.encoder.dropout(torch.ones(500, 64)) for _ in range(2))
    assert (first == 0).float().mean().item() == pytest.approx(0.25, abs=0.01)
    assert first.mean().item() == pytest.approx(1, abs=0.02)
    assert ((first == 0) & (second == 0)).float().mean().item() == pytest.approx(0.25**2, abs=0.01)


@pytest.mark.parametrize("training", [True, False])
@pytest.mark.parametrize("encoder", ENCODERS)
def test_only_a_tcn_in_training_reads_other_masks_and_only_inside_the_block(encoder, training):
    network = network_of(encoder).train(training)
    before = states(network)
    with reusing_masks(network):
        assert torch.equal(states(network), before) != (training and encoder == "tcn")
    assert torch.equal(states(network), before)
