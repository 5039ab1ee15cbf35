"""Many queries and answers after one prompt. The plain form is `LanguageModel.log_likelihood`.

A token's state depends only on the tokens before it. So the prompt is read once, and its cache serves every
query. A query is read once too, for all its answers: they stand after it in one row, and a mask lets each
token see only what it would see if it were alone.
"""

import copy
from collections.abc import Sequence
from functools import cached_property, lru_cache
from itertools import batched, product
from typing import Any

import numpy as np
import torch

from fewshot_lib.models.language_model import Ids, LanguageModel

_TOKENS_AT_ONCE = 512  # In a longer row, more time goes on attention that the mask throws away.
_WINDOWS = ("sliding_window", "attention_chunk_size")  # Limits on attention, which our mask would replace.


class CachedPrompt:
    def __init__(self, model: LanguageModel, prompt: Ids) -> None:
        self.model, self.prompt = model, prompt

    def log_likelihoods(self, queries: Sequence[Ids], answers: Sequence[Ids]) -> np.ndarray:
        """[queries, answers]. A model that cannot share a row gets the plain form."""
        longest = max(map(len, queries), default=0)
        windows = filter(None, (getattr(self.model.config, name, None) for name in _WINDOWS))
        too_far = any(len(self.prompt) + longest + max(map(len, answers)) > window for window in windows)
        if not queries or too_far or not can_share_a_row(self.model):
            return self.one_at_a_time(queries, answers)
        mean_size = np.mean([len(query) for query in queries]) + sum(map(len, answers))
        rows = batched(queries, max(1, int(_TOKENS_AT_ONCE / mean_size)))
        return np.concatenate([self.in_one_row(own, answers) for own in rows])

    def one_at_a_time(self, queries: Sequence[Ids], answers: Sequence[Ids]) -> np.ndarray:
        found = [
            self.model.log_likelihood(self.prompt + query, each) for query, each in product(queries, answers)
        ]
        return np.reshape(found, (len(queries), len(answers)))

    @cached_property
    def _cache(self) -> Any:
        return self.model.read(self.prompt, rows=[0], use_cache=True)[1] if self.prompt else None

    @torch.no_grad()
    def in_one_row(self, queries: Sequence[Ids], answers: Sequence[Ids]) -> np.ndarray:
        ids: Ids = []
        paths: list[
            list[int]
        ] = []  # For each token, the places in the row that it sees, ending with its own.

        def append(tokens: Ids, path: list[int]) -> list[int]:
            for token in tokens:
                path = [*path, len(ids)]
                ids.append(token)
                paths.append(path)
            return path

        predicting = []  # For each token of each answer to each query, the place before it.
        for query in queries:
            of_query = append(query, [])
            for answer in answers:
                predicting += append(answer[:-1], of_query)[len(query) - 1 :]

        network, known = self.model.network, len(self.prompt)
        mask = torch.full((len(ids), known + len(ids)), torch.finfo(network.dtype).min, dtype=network.dtype)
        mask[:, :known] = 0
        for row, path in zip(mask[:, known:], paths, strict=True):
            row[path] = 0
        places, row_of_token = np.unique(predicting, return_inverse=True)
        log_probabilities, _ = self.model.read(
            ids,
            places.tolist(),
            attention_mask=mask[None, None].to(network.device),
            position_ids=torch.tensor([[known + len(path) - 1 for path in paths]], device=network.device),
            cache=copy.deepcopy(self._cache),  # Reading adds to a cache.
        )
        tokens = [token for answer in answers for token in answer] * len(queries)
        terms = log_probabilities[row_of_token.tolist(), tokens].view(len(queries), -1)
        each_answers = terms.split([len(answer) for answer in answers], dim=1)
        return torch.stack([own.sum(dim=1) for own in each_answers], dim=1).cpu().numpy()


@lru_cache(maxsize=1)
def can_share_a_row(model: LanguageModel) -> bool:
    """Tried on a tiny case. Recurrent layers ignore a mask, and some models count positions by themselves."""
    # GPT-Neo's `window_size` counts places in the row, and the probe is too short to show that.
    if not model.takes("position_ids") or hasattr(model.config, "window_size"):
        return False
    probe = CachedPrompt(model, model.start + model.encode("A list:"))
    queries = [model.encode(text) for text in (" one, two, three, four, five,", " red,")]
    answers = [model.encode(text) for text in (" six, seven", " green, blue")]
    try:
        shared = probe.in_one_row(queries, answers)
    except (AssertionError, IndexError, RuntimeError, TypeError, ValueError):  # It takes no such mask.
        return False
    rounding = 1e-3 if model.network.dtype == torch.float32 else 1.0
    return np.allclose(shared, probe.one_at_a_time(queries, answers), rtol=0, atol=rounding)
