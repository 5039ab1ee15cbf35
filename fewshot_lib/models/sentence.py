"""The one sentence encoder, for the book's methods and the user's classifier alike.

Like `SentenceTransformer.encode`, it applies the model's prompt, pooling and Dense layers. It also gives the
states behind a text's vector.
"""

import copy
import hashlib
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import batched, pairwise
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F
from torch.overrides import TorchFunctionMode

from fewshot_lib.errors import UserError
from fewshot_lib.models.pretrained import load_encoder

_CHARACTERS_A_TOKEN = 20  # More than any text needs. It spares the tokenizer a whole book.
_TOKENS_A_BATCH = 1024
_FEWEST_FOR_ONEDNN = 128  # Tokens of a batch. With fewer, setting it up takes longer than it saves.

type Piece = tuple[int, ...]  # Tokens that the encoder reads at once, with its marks and its prompt.


@dataclass(frozen=True, eq=False)
class Tokenized:
    """A text's own tokens: their ids, their places in the text, and the number of each one's word."""

    ids: list[int]
    spans: list[tuple[int, int]]
    words: list[int]


@dataclass(frozen=True, eq=False)
class Encoded:
    """A piece of T tokens, as read by an encoder of width H. Its L layers count the embeddings as one."""

    vector: Tensor  # The encoder's own, of unit length. A Dense layer may make it wider or narrower than H.
    states: Tensor  # [T, H], the top layer's, in half precision
    layers: Tensor  # [L, H], the mean state in each layer


class SentenceEncoder:
    """A sentence-transformers model, which reads `max_tokens` at once. It is loaded when it is first used.

    A `bare` one is the transformer alone: it has no prompt, and its vector is the mean of the top states.
    """

    def __init__(self, name: str, device: str, max_tokens: int, bare: bool = False) -> None:
        self.name, self.device, self.max_tokens, self.bare = name, device, max_tokens, bare
        self.tuned: dict[str, Tensor] = {}  # The weights that fine-tuning has changed.

    @cached_property
    def model(self) -> Any:
        """The whole process shares it, so it is never changed."""
        return load_encoder(self.name, self.device)

    @cached_property
    def transformer(self) -> Any:
        return self.model[0].auto_model

    def with_weights(self, tuned: Mapping[str, Tensor]) -> "SentenceEncoder":
        """An encoder with a transformer of its own, in which some weights are replaced."""
        encoder = SentenceEncoder(self.name, self.device, self.max_tokens, self.bare)
        encoder.transformer, encoder.tuned = copy.deepcopy(self.transformer), dict(tuned)
        encoder.transformer.load_state_dict(self.transformer.state_dict() | encoder.tuned)
        return encoder

    def __getstate__(self) -> dict[str, Any]:
        """A pickle names the model, as a saved classifier does. transformers 5 cannot pickle a used one."""
        kept = {name: value for name, value in vars(self).items() if name not in ("model", "transformer")}
        return kept | {"fingerprint": self.fingerprint}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update({name: value for name, value in state.items() if name != "fingerprint"})
        if self.fingerprint != state["fingerprint"]:
            raise UserError(
                f"the encoder {self.name} has changed since this was pickled; restore it, or fit again"
            )
        if self.tuned:
            self.transformer = self.with_weights(self.tuned).transformer

    def __call__(self, texts: Sequence[str]) -> list[Encoded]:
        """The start of each text, encoded."""
        return self.encode(self.starts([self._shortened(text) for text in texts]))

    def _shortened(self, text: str) -> str:
        return text[: _CHARACTERS_A_TOKEN * min(self.max_tokens, self.model.max_seq_length)]

    # From a text to pieces.

    @cached_property
    def prompt(self) -> str:
        """What the model asks to have before every text, such as "query: "."""
        return "" if self.bare else self.model.prompts.get(self.model.default_prompt_name, "")

    @cached_property
    def _prompt_ids(self) -> list[int]:
        return self.model.tokenizer(self.prompt.rstrip(" "), add_special_tokens=False)["input_ids"]

    @cached_property
    def frame(self) -> tuple[list[int], list[int]]:
        """The tokens before a text's own, which are a mark and the prompt, and the mark after them."""
        probe = self.model.tokenizer("a", return_special_tokens_mask=True)
        own = [position for position, is_mark in enumerate(probe["special_tokens_mask"]) if not is_mark]
        return probe["input_ids"][: own[0]] + self._prompt_ids, probe["input_ids"][own[-1] + 1 :]

    @property
    def room(self) -> int:
        """How many of a text's own tokens fit in a piece."""
        return max(1, min(self.max_tokens, self.model.max_seq_length) - sum(map(len, self.frame)))

    def _after_prompt(self, texts: Sequence[str]) -> Any:
        """A word's tokens can depend on what precedes it, so a text is cut up together with the prompt."""
        prompted = [self.prompt + text for text in texts]
        return self.model.tokenizer(prompted, add_special_tokens=False, verbose=False)

    def tokenize(self, texts: Sequence[str]) -> list[Tokenized]:
        """Whole texts, however long."""
        first, shift = len(self._prompt_ids), len(self.prompt)
        tokenized = []
        for tokens in self._after_prompt(texts).encodings:
            spans = [(max(0, start - shift), end - shift) for start, end in tokens.offsets[first:]]
            tokenized.append(Tokenized(tokens.ids[first:], spans, tokens.word_ids[first:]))
        return tokenized

    def piece(self, ids: Sequence[int]) -> Piece:
        before, after = self.frame
        return (*before, *ids[: self.room], *after)

    def starts(self, texts: Sequence[str]) -> list[Piece]:
        """As much of each text as one piece can hold."""
        return [self.piece(ids[len(self._prompt_ids) :]) for ids in self._after_prompt(texts)["input_ids"]]

    def words(self, text: str, cuts: Sequence[int] | None = None) -> list[tuple[str, list[int]]]:
        """Each word that is read, with its tokens' positions among those of the pieces, laid end to end.

        `cuts` has the token that each piece starts with, and then the end. By default only the start is read.
        """
        [tokens] = self.tokenize([text if cuts else self._shortened(text)])
        cuts = cuts or [0, min(self.room, len(tokens.ids))]
        before, after = map(len, self.frame)
        own: dict[int, list[int]] = defaultdict(list)
        positions = []
        for number, (start, end) in enumerate(pairwise(cuts)):
            for token in range(start, end):
                own[tokens.words[token]].append(token)
                positions.append(token + before + number * (before + after))
        return [
            (text[tokens.spans[word[0]][0] : tokens.spans[word[-1]][1]], [positions[token] for token in word])
            for word in own.values()
        ]

    # From pieces to vectors.

    def forward(self, pieces: Sequence[Piece]) -> tuple[Tensor, Sequence[Tensor]]:
        """The B pieces' vectors, and each layer's states [B, T, H]. Shorter pieces are padded."""
        rows = [torch.tensor(piece, device=self.device) for piece in pieces]
        ids = nn.utils.rnn.pad_sequence(rows, True, self.model.tokenizer.pad_token_id or 0)
        mask = nn.utils.rnn.pad_sequence([torch.ones_like(row) for row in rows], True)
        output = self.transformer(input_ids=ids, attention_mask=mask, output_hidden_states=True)
        if self.bare:
            return F.normalize((output.hidden_states[-1] * mask[:, :, None]).sum(dim=1)), output.hidden_states
        features = {
            "attention_mask": mask,
            "token_embeddings": output.last_hidden_state,
            "all_layer_embeddings": output.hidden_states,
        }
        if self.prompt:  # Some models leave it out of their pooling.
            features["prompt_length"] = len(self.frame[0])
        for module in list(self.model)[1:]:
            features = module(features)
        vectors = features["sentence_embedding"][:, : self.model.truncate_dim]
        return F.normalize(vectors), (*output.hidden_states[:-1], output.last_hidden_state)

    @torch.no_grad()
    def encode(self, pieces: Sequence[Piece]) -> list[Encoded]:
        """A batch holds pieces of one length, so that no time goes on padding."""
        by_length = defaultdict(list)
        for piece in dict.fromkeys(pieces):
            by_length[len(piece)].append(piece)
        encoded: dict[Piece, Encoded] = {}
        for length, alike in by_length.items():
            for batch in batched(alike, max(1, _TOKENS_A_BATCH // length)):
                with _OneDnnLinear():
                    vectors, layers = self.forward(batch)
                means = torch.stack([layer.mean(dim=1) for layer in layers], dim=1)
                each = map(Encoded, vectors.cpu(), layers[-1].half().cpu(), means.cpu())
                encoded.update(zip(batch, each, strict=True))
        return [encoded[piece] for piece in pieces]

    @cached_property
    def pools_by_mean(self) -> bool:
        """Whether its vector is the mean of the top states, so that each token has a share in it."""
        [probe] = self.encode(self.starts(["Rain is forecast for the whole of next week."]))
        mean = F.normalize(probe.layers[-1], dim=0)
        return probe.vector.shape == mean.shape and torch.allclose(probe.vector, mean, atol=1e-5)

    @cached_property
    def fingerprint(self) -> str:
        """A hash of the vocabulary, the pretrained weights and the prompt, wherever they are kept."""
        parts = [repr(sorted(self.model.tokenizer.get_vocab().items())).encode()]
        # We never use the transformer's pooler, and some models draw it anew at each load.
        named = self.model[0].auto_model.named_parameters()
        weights = [weight for name, weight in named if not name.startswith("pooler.")]
        if not self.bare:
            parts.append(repr((self.prompt, self.pools_by_mean)).encode())
            weights += [weight for module in list(self.model)[1:] for weight in module.parameters()]
        parts += [weight.detach().cpu().contiguous().numpy().data for weight in weights]
        return hashlib.sha256(b"".join(sorted(hashlib.sha256(part).digest() for part in parts))).hexdigest()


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
