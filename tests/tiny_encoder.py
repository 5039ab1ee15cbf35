"""A small sentence-transformers model with random weights, in a folder."""

import json

import torch
from sentence_transformers import SentenceTransformer, models
from transformers import BertConfig, BertModel

from fewshot_lib.models.pretrained import DEFAULT_ENCODER, load_encoder

WIDTH = 16


def write_encoder(folder, pooling="mean", dense=None, prompt="", include_prompt=True, half=False, seed=0):
    torch.manual_seed(seed)
    tokenizer = load_encoder(DEFAULT_ENCODER, "cpu").tokenizer
    sizes = {
        "hidden_size": WIDTH,
        "intermediate_size": WIDTH,
        "num_hidden_layers": 2,
        "num_attention_heads": 2,
    }
    BertModel(BertConfig(vocab_size=len(tokenizer), initializer_range=0.5, **sizes)).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    modules = [
        models.Transformer(str(folder)),
        models.Pooling(WIDTH, pooling_mode=pooling, include_prompt=include_prompt),
        *([models.Dense(WIDTH, dense)] if dense else []),
    ]
    prompts = {"prompts": {"query": prompt}, "default_prompt_name": "query"} if prompt else {}
    model = SentenceTransformer(modules=modules, device="cpu", **prompts)
    (model.half() if half else model).save(str(folder), create_model_card=False)
    if half:
        assert "float16" in json.loads((folder / "config.json").read_text()).values()
    return str(folder)
