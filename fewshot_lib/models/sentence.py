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
from itertools import batched
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F
from torch.overrides import TorchFunctionMode

from fewshot_lib.errors import UserError
from fewshot_lib.models.pretrained import PROMPTS, load_encoder
from fewshot_lib.models.tokenizer import Piece, PieceTokenizer

_CHARACTERS_A_TOKEN = 20  # More than any text needs. It spares the tokenizer a whole book.
_UNRELATED = ("Rain is forecast for the whole of next week.", "She sold her shares in the bank.")
_TOKENS_A_BATCH = 1024
_FEWEST_FOR_ONEDNN = 128  # Tokens of a batch. With fewer, setting it up takes longer than it saves.


@dataclass(frozen=True, eq=False)
class Encoded:
    """A piece of T tokens, as read by an encoder of width H. Its L layers count the embeddings as one."""

    vector: Tensor  # The encoder's own, of unit length. A Dense layer may make it wider or narrower than H.
    states: Tensor  # [T, H], the top layer's, in half precision
    layers: Tensor  # [L, H], the mean state in each layer


class SentenceEncoder:
    """A sentence-transformers model, which reads `max_tokens` at once. It is loaded when it is first used.

    A `bare` one is the transformer alone: it has no prompt, and its vector is the mean of the top states.
    A `prompt` takes the place of the model's own.
    """

    def __init__(
        self, name: str, device: str, max_tokens: int, bare: bool = False, prompt: str | None = None
    ) -> None:
        self.name, self.device, self.max_tokens, self.bare = name, device, max_tokens, bare
        self._prompt = "" if bare else PROMPTS.get(name) if prompt is None else prompt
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
        encoder = SentenceEncoder(self.name, self.device, self.max_tokens, self.bare, self._prompt)
        encoder.transformer, encoder.tuned = copy.deepcopy(self.transformer), dict(tuned)
        encoder.transformer.load_state_dict(self.transformer.state_dict() | encoder.tuned)
        return encoder

    def __getstate__(self) -> dict[str, Any]:
        """A pickle names the model, as a saved classifier does. transformers 5 cannot pickle a used one."""
        loaded = ("model", "transformer", "tokenizer")
        kept = {name: value for name, value in vars(self).items() if name not in loaded}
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
        return self.encode(self.tokenizer.starts([self._shortened(text) for text in texts]))

    def words(self, text: str) -> list[tuple[str, list[int]]]:
        """Each word of a text's start, with the positions of its tokens."""
        return self.tokenizer.words(self._shortened(text))

    def _shortened(self, text: str) -> str:
        return text[: _CHARACTERS_A_TOKEN * self.tokenizer.max_tokens]

    @cached_property
    def prompt(self) -> str:
        """What the model asks to have before every text, such as "query: "."""
        own = self.model.prompts.get(self.model.default_prompt_name, "")
        return own if self._prompt is None else self._prompt

    @cached_property
    def tokenizer(self) -> PieceTokenizer:
        theirs, most = self.model.tokenizer, min(self.max_tokens, self.model.max_seq_length)
        return PieceTokenizer(theirs.backend_tokenizer, self.prompt, most, theirs.unk_token_id)

    def forward(self, pieces: Sequence[Piece]) -> tuple[Tensor, Sequence[Tensor]]:
        """The B pieces' vectors, and each layer's states [B, T, H]. Shorter pieces are padded."""
        rows = [torch.tensor(piece, device=self.device) for piece in pieces]
        ids = nn.utils.rnn.pad_sequence(rows, True, self.model.tokenizer.pad_token_id or 0)
        mask = nn.utils.rnn.pad_sequence([torch.ones_like(row) for row in rows], True)
        return self.forward_ids(ids, mask)

    def forward_ids(self, ids: Tensor, mask: Tensor) -> tuple[Tensor, Sequence[Tensor]]:
        """The same, from padded pieces [B, T], and a mask that is 0 at the padding."""
        output = self.transformer(input_ids=ids, attention_mask=mask, output_hidden_states=True)
        if self.bare:
            return F.normalize((output.hidden_states[-1] * mask[:, :, None]).sum(dim=1)), output.hidden_states
        features = {
            "attention_mask": mask,
            "token_embeddings": output.last_hidden_state,
            "all_layer_embeddings": output.hidden_states,
        }
        if self.prompt:  # Some models leave it out of their pooling.
            features["prompt_length"] = len(self.tokenizer.frame[0])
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
        [probe] = self(_UNRELATED[:1])
        mean = F.normalize(probe.layers[-1], dim=0)
        return probe.vector.shape == mean.shape and torch.allclose(probe.vector, mean, atol=1e-5)

    @cached_property
    def is_narrow(self) -> bool:
        """Whether all its vectors point much the same way, as those of E5 and BGE do."""
        one, other = self(_UNRELATED)
        return bool(one.vector @ other.vector > 0.5)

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
