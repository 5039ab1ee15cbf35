"""A frozen sentence-transformers encoder: a vector for each text, and a state for each of its tokens."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cache
from itertools import batched
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional as F
from torch.overrides import TorchFunctionMode

from fewshot_lib.errors import UserError
from fewshot_lib.models.encoder_names import REVISIONS, encoder_fingerprint
from fewshot_lib.models.encodings import Encoded as Encoded
from fewshot_lib.models.encodings import EncodingStore
from fewshot_lib.storage import digest

_CHARACTERS_A_TOKEN = 20  # More than any text needs. It spares the tokenizer a whole book.
_TOKENS_A_BATCH = 1024
_FEWEST_FOR_ONEDNN = 128  # Tokens of a batch. With fewer, setting it up takes longer than it saves.
_FORMAT = 1  # Of the stored encodings. Raise it when the same text comes to be encoded otherwise.
_MOST_TOKENS_HELD = 200_000  # In memory, about 0.25 GB. Past this, `prepare` first forgets the other texts.


class SentenceEncoder:
    """With `remember`, a text is encoded once and kept in memory. `prepare` keeps texts on disk as well."""

    def __init__(self, name: str, max_tokens: int, device: str, remember: bool) -> None:
        self.name, self.max_tokens, self.device = name, max_tokens, device
        self.remember = remember
        self._seen: dict[str, Encoded] = {}
        self._store: EncodingStore | None = None
        if not remember:
            load_encoder(name, device)  # A wrong name is refused now.

    @property
    def model(self) -> Any:
        """It takes seconds to load, which a run that finds all its texts on disk is spared."""
        return load_encoder(self.name, self.device)

    def __call__(self, texts: Sequence[str]) -> list[Encoded]:
        seen = self._seen if self.remember else {}
        if new := sorted({text for text in texts if text not in seen}):
            seen.update(zip(new, self._encode(new), strict=True))
        return [seen[text] for text in texts]

    def prepare(self, texts: Sequence[str]) -> None:
        """Bring many texts into memory: from the disk if they are there, and else by way of it."""
        wanted = set(texts)
        if not self.remember or wanted <= self._seen.keys():
            return
        if sum(len(each.states) for each in self._seen.values()) > _MOST_TOKENS_HELD:
            self._seen = {text: each for text, each in self._seen.items() if text in wanted}
        if self._store is None:
            weights = self.name, encoder_fingerprint(self.name), _revision(self.name)
            self._store = EncodingStore(digest([_FORMAT, weights, self.max_tokens]))
        self._seen |= self._store.get(wanted - self._seen.keys(), self._encode)

    def words(self, text: str) -> tuple[list[str], Tensor]:
        """The words that the encoder reads, and a matrix [words, T] that is 1 at each word's tokens."""
        tokens = self._tokenize([text])
        owners = tokens.word_ids(0)
        numbers = sorted(set(owners) - {None})
        words = [text[slice(*tokens.word_to_chars(0, number))] for number in numbers]
        matrix = torch.tensor([[owner == number for owner in owners] for number in numbers])
        return words, matrix.float().view(len(words), len(owners))

    def _tokenize(self, texts: Sequence[str], **options: Any) -> Any:
        limit = min(self.max_tokens, self.model.max_seq_length)
        starts = [text[: _CHARACTERS_A_TOKEN * limit] for text in texts]
        return self.model.tokenizer(starts, truncation=True, max_length=limit, **options)

    def _encode(self, texts: Sequence[str]) -> list[Encoded]:
        """A batch holds texts of one length, so that no time goes on padding."""
        tokens = self._tokenize(texts)
        by_length = defaultdict(list)
        for position, ids in enumerate(tokens["input_ids"]):
            by_length[len(ids)].append(position)
        encoded: dict[int, Encoded] = {}
        for length, positions in by_length.items():
            for part in batched(positions, max(1, _TOKENS_A_BATCH // length)):
                batch = {name: torch.tensor([rows[i] for i in part]) for name, rows in tokens.items()}
                encoded.update(zip(part, self._encode_batch(batch), strict=True))
        return [encoded[position] for position in range(len(texts))]

    @torch.no_grad()
    def _encode_batch(self, batch: dict[str, Tensor]) -> list[Encoded]:
        transformer, *poolers = self.model
        batch = {name: tensor.to(self.model.device) for name, tensor in batch.items()}
        with _OneDnnLinear():
            output = transformer.auto_model(**batch, output_hidden_states=True)
        features = batch | {"token_embeddings": output.last_hidden_state}
        for pooler in poolers:
            features = pooler(features)
        vectors = F.normalize(features["sentence_embedding"].float()).cpu()
        states = output.last_hidden_state.half().cpu()
        layers = torch.stack([layer.mean(1) for layer in output.hidden_states], dim=1).half().cpu()
        return list(map(Encoded, vectors, states, layers))


class _OneDnnLinear(TorchFunctionMode):
    """Inside it, linear layers on a CPU use oneDNN. On AMD processors that is twice as fast as MKL."""

    def __torch_function__(self, func: Callable, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        suits = func is F.linear and args[0].is_cpu and args[0].dtype == torch.float32
        if (
            suits
            and args[0].shape[:-1].numel() >= _FEWEST_FOR_ONEDNN
            and torch.backends.mkldnn.is_available()
        ):
            return func(args[0].to_mkldnn(), *args[1:], **(kwargs or {})).to_dense()
        return func(*args, **(kwargs or {}))


def _revision(name: str) -> str | None:
    """The commit on the model hub that a name stands for. A folder has none."""
    if name in REVISIONS:
        return REVISIONS[name]
    return getattr(load_encoder(name, "cpu")[0].auto_model.config, "_commit_hash", None)


@cache
def shared_encoder(name: str, max_tokens: int, device: str) -> SentenceEncoder:
    """The encoder that the experiments of one process share, with all that it has encoded."""
    return SentenceEncoder(name, max_tokens, device, remember=True)


@cache
def load_encoder(name: str, device: str) -> Any:
    """A sentence-transformers model, which every caller shares. Those that we measure are pinned."""
    from sentence_transformers import SentenceTransformer

    try:
        return SentenceTransformer(name, device=device, revision=REVISIONS.get(name)).eval()
    except (OSError, ValueError) as error:
        reason = str(error).splitlines()[0]
        raise UserError(f"cannot load the sentence encoder {name!r}: {reason}") from error
