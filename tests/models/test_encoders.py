import pytest
import torch
from torch import nn
from torch.nn import functional as F

from fewshot_lib.models.attentive import AttentiveNetwork
from fewshot_lib.models.encoders import ENCODERS, TCN, BiLSTM, Dropout, SkipTCN
from fewshot_lib.models.tokens import Tokens


@pytest.fixture(autouse=True)
def table():
    torch.manual_seed(0)
    return torch.randn(9, 5)


def tokens(table, *documents):
    words = torch.tensor([word for document in documents for word in document])
    return Tokens(table, words, torch.tensor([len(document) for document in documents]))


@pytest.mark.parametrize("kind", [TCN, SkipTCN])
def test_the_tcn_is_two_dilated_convolutions_and_its_skip_adds_the_word_vectors(table, kind):
    tcn, words = kind(5, 4, 0.5).eval(), torch.randint(9, (20,))
    states = table[words].T
    for layer, dilation in ((tcn.first, 1), (tcn.second, 3)):
        weight, bias = layer.weight.permute(2, 0, 1), nn.init.normal_(layer.bias)
        states = F.leaky_relu(F.conv1d(F.pad(states, (2 * dilation, 0)), weight, bias, dilation=dilation))
    torch.testing.assert_close(
        tcn(tokens(table, words.tolist())), states.T + (table[words] if kind is SkipTCN else 0)
    )


@pytest.mark.parametrize("place", [0, 4, 19])
def test_the_tcn_is_causal_and_sees_nine_words(table, place):
    tcn, changed = TCN(5, 8, 0.5).eval(), [int(t == place) for t in range(20)]
    moved = (tcn(tokens(table, [0] * 20)) - tcn(tokens(table, changed))).abs().amax(1) > 1e-6
    assert moved.tolist() == [place <= t < place + 9 for t in range(20)]


def test_the_lstm_is_torchs_bidirectional_one(table):
    ours, theirs = BiLSTM(5, 6, 0.5).eval(), nn.LSTM(5, 3, bidirectional=True)
    forward, backward = (lstm.state_dict() for lstm in ours.directions)
    theirs.load_state_dict(forward | {f"{name}_reverse": value for name, value in backward.items()})
    torch.testing.assert_close(ours(tokens(table, [1, 2, 3], [4] * 7))[:3], theirs(table[[1, 2, 3]])[0])


@pytest.mark.parametrize("attentive", [True, False])
@pytest.mark.parametrize("encoder", ENCODERS)
def test_other_documents_in_a_batch_never_change_a_result(table, encoder, attentive):
    network = AttentiveNetwork(ENCODERS[encoder](5, 6, 0.5), torch.zeros(5), attentive).eval()
    documents = [torch.randint(9, (length,)).tolist() for length in (12, 1, 30, 4)]
    alone = torch.cat([network(tokens(table, document))[1] for document in documents])
    torch.testing.assert_close(network(tokens(table, *documents))[1], alone)


@pytest.mark.parametrize("rate", [0.25, 0.5])
def test_dropout_drops_its_share_of_every_feature_and_keeps_the_mean(rate):
    dropped = Dropout(rate)(torch.ones(20_000, 8))
    torch.testing.assert_close((dropped == 0).float().mean(0), torch.full((8,), rate), atol=0.015, rtol=0)
    assert dropped.max() == pytest.approx(1 / (1 - rate))
