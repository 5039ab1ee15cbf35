"""The cached scores equal a plain loop's, on tiny random models of several architectures."""

from itertools import product

import numpy as np
import pytest
import torch
from transformers import AutoConfig, AutoModelForCausalLM

from fewshot_lib.methods.fast import prompt
from fewshot_lib.methods.fast.prompt import CachedPrompt, can_share_a_row
from fewshot_lib.models.language_model import LanguageModel

SIZES = {"vocab_size": 128, "hidden_size": 16, "num_hidden_layers": 2, "initializer_range": 0.3}
ATTENTION = {"num_attention_heads": 2, "num_key_value_heads": 2, "intermediate_size": 16}
# Its settings, and whether it takes our mask. BLOOM counts positions by itself, and Mamba is recurrent.
ARCHITECTURES = {
    "llama": (ATTENTION, True),
    "gpt2": ({"num_attention_heads": 2}, True),
    "mistral": (ATTENTION | {"sliding_window": 40}, None),
    "bloom": ({"num_attention_heads": 2}, False),
    "gpt_neo": (
        {"num_attention_heads": 2, "attention_types": [[["local"], 2]], "num_layers": 2, "window_size": 45},
        False,
    ),
    "mamba": ({}, False),
}


class Characters:
    bos_token_id = None

    def encode(self, text, **options):
        return list(text.encode())


def tiny_model(kind):
    with torch.random.fork_rng([]):
        torch.manual_seed(0)
        config = AutoConfig.for_model(kind, **SIZES, **ARCHITECTURES[kind][0])
        return LanguageModel(AutoModelForCausalLM.from_config(config).eval(), Characters())


def by_the_models_own_loss(model, before, answer):
    """transformers gives the mean of -log p over the tokens whose target is not -100."""
    ids, targets = torch.tensor([before + answer]), torch.tensor([[-100] * len(before) + answer])
    return -len(answer) * model.network(ids, labels=targets).loss.item()


@pytest.mark.parametrize("kind", ARCHITECTURES)
@pytest.mark.parametrize("prompt_length", [0, 9, 38])
def test_the_scores_are_those_of_a_plain_loop(kind, prompt_length, monkeypatch):
    monkeypatch.setattr(prompt, "_TOKENS_AT_ONCE", 25)  # So that the cache serves several rows.
    model, rng = tiny_model(kind), np.random.default_rng(prompt_length)
    start, *drawn = (rng.integers(128, size=size).tolist() for size in (prompt_length, 1, 6, 3, 1, 2, 4))
    queries, answers = drawn[:3], drawn[3:]
    expected = [
        by_the_models_own_loss(model, start + query, each) for query, each in product(queries, answers)
    ]
    found = CachedPrompt(model, start).log_likelihoods(queries, answers)
    np.testing.assert_allclose(found.ravel(), expected, atol=1e-3)
    assert ARCHITECTURES[kind][1] in (None, can_share_a_row(model))


def test_a_tokenizer_that_starts_each_text_with_a_space_adds_none_inside_a_prompt():
    class WithSpace:
        def encode(self, text, **options):
            return list(f" {text}") if text else []

    model = LanguageModel(None, WithSpace())
    assert "".join(model.encode("Go:") + model.encode("\nText:") + model.encode(" a")) == " Go:\nText: a"


def test_the_prompt_and_each_query_are_read_once():
    model, read = tiny_model("llama"), []
    assert can_share_a_row(model)
    model.network.register_forward_pre_hook(lambda _, inputs: read.append(inputs[0].numel()))
    cached = CachedPrompt(model, [1] * 50)
    for _ in range(2):
        cached.log_likelihoods([[2] * 7, [3] * 5], [[4, 5, 6], [7, 8]])
    assert read == [50, 18, 18]  # Both queries, and twice all but the last token of each answer.
