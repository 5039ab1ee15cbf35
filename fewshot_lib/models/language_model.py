"""A frozen causal language model: given some tokens, it says how likely each token is to come next."""

import inspect
import sys
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError
from torch import Tensor

from fewshot_lib.errors import UserError
from fewshot_lib.models.hub import ONE_AT_A_TIME, announce_download, folder_fingerprint

type Ids = list[int]  # Of tokens.

DEFAULT_MODEL = "HuggingFaceTB/SmolLM2-360M-Instruct"
SMALL_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
REVISIONS = {  # The commits on the model hub that the published scores were measured with.
    DEFAULT_MODEL: "a10cc1512eabd3dde888204e902eca88bddb4951",
    SMALL_MODEL: "12fd25f77366fa6b3b4b768ec3050bf629380bac",
}
_MEGABYTES = {DEFAULT_MODEL: 730, SMALL_MODEL: 270}
_BAD_FILES = (OSError, ValueError, TypeError, AttributeError, ImportError, SafetensorError)


@dataclass(frozen=True, eq=False)
class LanguageModel:
    """A network and a tokenizer of the library `transformers`."""

    network: Any
    tokenizer: Any

    def encode(self, text: str) -> Ids:
        """A text that spells one of the model's control tokens stays plain text.

        One that starts with white space is read as it would be after a word. Alone, some tokenizers would
        put one more space before it.
        """
        word = "a" if text[:1].isspace() else ""
        plain = {"add_special_tokens": False, "split_special_tokens": True, "verbose": False}
        return self.tokenizer.encode(word + text, **plain)[len(self.tokenizer.encode(word, **plain)) :]

    @cached_property
    def start(self) -> Ids:
        """The token with which this model's texts begin, if they have one."""
        first = self.tokenizer.encode("a")[0]
        return [first] if first == self.tokenizer.bos_token_id else []

    @cached_property
    def config(self) -> Any:
        return self.network.config.get_text_config()

    @property
    def context(self) -> int:
        """The most tokens that it can read. A recurrent model has no limit."""
        limits = (getattr(self.config, name, None) for name in ("max_position_embeddings", "max_seq_len"))
        return next(filter(None, limits), sys.maxsize)

    def takes(self, argument: str) -> bool:
        return argument in inspect.signature(self.network.forward).parameters

    def read(self, ids: Ids, rows: Sequence[int], cache: Any = None, **inputs: Any) -> tuple[Tensor, Any]:
        """The log-probabilities [rows, vocabulary] of the token after each of some `rows`, and the cache."""
        cache_name = "cache" if self.takes("cache") else "past_key_values"  # It differs between versions.
        if cache is not None:
            inputs[cache_name] = cache
        # The head is the largest layer, so it is given only the states that we ask about.
        head = self.network.get_output_embeddings()
        with head.register_forward_pre_hook(lambda _, states: states[0][:, list(rows)]):
            output = self.network(torch.tensor([ids], device=self.network.device), **inputs)
        return output.logits[0].float().log_softmax(dim=-1), output.get(cache_name)

    @torch.no_grad()
    def log_likelihood(self, prompt: Ids, answer: Ids) -> float:
        """log p(answer | prompt): the sum over the answer's tokens, each given all that stands before it."""
        before_each = range(len(prompt) - 1, len(prompt) + len(answer) - 1)
        log_probabilities, _ = self.read(prompt + answer[:-1], before_each, use_cache=False)
        return log_probabilities[range(len(answer)), answer].sum().item()


def load_language_model(name: str, device: str = "cpu", arithmetic: str = "float32") -> LanguageModel:
    """`name` is one on the model hub, or a folder."""
    return _load_once(name, model_fingerprint(name), device, arithmetic)


@lru_cache(maxsize=1)  # A model takes gigabytes, so a process keeps only the last one.
def _load_once(name: str, fingerprint: str, device: str, arithmetic: str) -> LanguageModel:
    network, tokenizer = read_or_download(name)
    # Only the weights: the table of positions needs its 32 bits.
    for weight in network.eval().requires_grad_(False).parameters():
        weight.data = weight.data.to(getattr(torch, arithmetic))
    return LanguageModel(network.to(device), tokenizer)


def read_or_download(name: str) -> tuple[Any, Any]:
    """The network, in the precision of its files, and the tokenizer."""
    from transformers import AutoModelForCausalLM, AutoTokenizer

    def read(local_files_only: bool) -> tuple[Any, Any]:
        place = {"revision": REVISIONS.get(name), "local_files_only": local_files_only}
        with ONE_AT_A_TIME:
            network = AutoModelForCausalLM.from_pretrained(
                name, dtype="auto", trust_remote_code=False, **place
            )
        tokenizer = AutoTokenizer.from_pretrained(name, trust_remote_code=False, **place)
        if not tokenizer.encode("a", add_special_tokens=False):  # Without its files, it can be empty.
            raise OSError("it has no tokenizer")
        return network, tokenizer

    try:
        if Path(name).is_dir():
            return read(local_files_only=True)
        if local_commit(name):
            with suppress(*_BAD_FILES):  # Its download was cut off, and goes on below.
                return read(local_files_only=True)
        announce_download("the language model", name, _MEGABYTES.get(name))
        return read(local_files_only=False)
    except _BAD_FILES as error:
        reason = str(error).strip().partition("\n")[0]
        raise UserError(f"cannot load the language model {name!r}: {reason}") from error


def local_commit(name: str) -> str | None:
    """The commit of a model that is in the hub's cache."""
    from huggingface_hub import try_to_load_from_cache

    with suppress(ValueError):  # It is no name on the hub.
        if isinstance(config := try_to_load_from_cache(name, "config.json", None, REVISIONS.get(name)), str):
            return Path(config).parent.name
    return None


def model_fingerprint(name: str) -> str:
    """What a record calls a model. It changes when the weights do."""
    if Path(name).is_dir():
        return folder_fingerprint(Path(name))
    if name not in REVISIONS and not local_commit(name):
        read_or_download(name)
    return f"{name}@{REVISIONS.get(name) or local_commit(name)}"
