"""Opening saved classifiers of formats 1 and 2, so that they give the scores that they gave.

Two switches elsewhere exist only for these: `bare` in `SentenceEncoder`, and `keeps_marks` in `Lexicon`.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

from fewshot_lib.classifier.model import AnswerKind, Assessment
from fewshot_lib.classifier.reader import Reader
from fewshot_lib.classifier.routing import UNNOTED
from fewshot_lib.classifier.scorer import Outputs
from fewshot_lib.data.lexicon import Lexicon
from fewshot_lib.errors import UserError
from fewshot_lib.methods.sentence.corpus_free import SentencePredictor
from fewshot_lib.models.sentence import SentenceEncoder


def from_format_2(saved: dict[str, Any], tensors: dict[str, Tensor]) -> None:
    """Bring a description and its tensors up to format 3.

    Format 2 ignored its model's pooling and prompt, read quoted mail and every language, and did not note
    which label each held-out answer gave. So all its evidence goes to one group of equally large labels.
    If answers of "none" may be among it, it vouches for no label.
    """
    saved |= {"bare": True, "prompt": "", "newest_only": False, "languages": None}
    answers, has_none = len(tensors["record.right"]), saved["kind"]["has_none"]
    tensors["record.answered"] = torch.full([answers], len(saved["classes"]) if has_none else UNNOTED)
    tensors["record.sizes"] = torch.tensor([1] * len(saved["classes"]) + [0])
    if "calibration.rivalry" in tensors:
        tensors["calibration.exclusion"] = tensors.pop("calibration.rivalry")


class Format1Model:
    """`sentence-meta`, with nothing learned from a corpus. It reads only a text's start, uncalibrated."""

    known: frozenset[str] = frozenset()

    def __init__(
        self, saved: Mapping[str, Any], tensors: dict[str, Tensor], encoder: str, device: str
    ) -> None:
        self.saved, self.tensors = saved, tensors
        self.kind = AnswerKind(as_lists=saved["multi_label"], several=saved["multi_label"], has_none=False)
        sentence_encoder = SentenceEncoder(encoder, device, saved["max_tokens"], prompt="")
        self.encoder, self.reader = sentence_encoder, Reader(sentence_encoder.tokenizer, newest_only=False)
        [probe] = sentence_encoder(["a"])
        if probe.states.shape[1] != len(tensors["head"]):  # This format has no fingerprint to compare.
            raise UserError(f"{encoder} is not the encoder that this classifier was fitted with")
        columns = {stem: column for column, stem in enumerate(saved["columns"])}
        lexicon = Lexicon(**saved["lexicon"])
        self.predictor = SentencePredictor(sentence_encoder, lexicon, columns, tensors, saved["multi_label"])

    def assess(self, texts: Sequence[str]) -> Assessment:
        messages, scores = self.reader.read(texts), self.predictor.scores(texts)
        return Assessment(
            scores,
            Outputs(scores, nearness=np.zeros(len(texts))),
            unreadable=np.array([message.unreadable for message in messages]),
            cut=np.array([len(message.pieces) > 1 for message in messages]),
        )

    def word_terms(self, text: str) -> tuple[list[str], np.ndarray]:
        [trace] = self.predictor.trace([text])
        return list(trace.words), trace.contribution[-1]
