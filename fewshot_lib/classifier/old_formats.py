"""Opening saved classifiers of formats 1 and 2, so that they give the scores that they gave.

Two switches elsewhere exist only for these: `bare` in `SentenceEncoder`, and `keeps_marks` in `Lexicon`.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from torch import Tensor

from fewshot_lib.classifier.model import AnswerKind, Assessment
from fewshot_lib.classifier.reader import EncodedPieces, Reader
from fewshot_lib.data.lexicon import Lexicon
from fewshot_lib.errors import UserError
from fewshot_lib.methods.sentence.corpus_free import SentencePredictor
from fewshot_lib.models.sentence import SentenceEncoder


def from_format_2(saved: dict[str, Any], tensors: dict[str, Tensor]) -> None:
    """Bring a description and its tensors up to format 3. Format 2 ignored its model's pooling and prompt."""
    saved["bare"] = True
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
        sentence_encoder = SentenceEncoder(encoder, device, saved["max_tokens"])
        sentence_encoder.prompt = ""  # This format had none.
        self.reader = Reader(sentence_encoder)
        [probe] = sentence_encoder(["a"])
        if probe.states.shape[1] != len(tensors["head"]):  # This format has no fingerprint to compare.
            raise UserError(f"{encoder} is not the encoder that this classifier was fitted with")
        columns = {stem: column for column, stem in enumerate(saved["columns"])}
        lexicon = Lexicon(**saved["lexicon"])
        self.predictor = SentencePredictor(sentence_encoder, lexicon, columns, tensors, saved["multi_label"])

    def assess(self, texts: Sequence[str], encoded: EncodedPieces | None = None) -> Assessment:
        """It encodes the texts itself, since it reads only their starts."""
        pieces = self.reader.pieces(texts)
        return Assessment(
            self.predictor.scores(texts),
            strange=np.zeros(len(texts), bool),
            unreadable=np.array([self.reader.is_unreadable(own) for own in pieces]),
            cut=np.array([len(own) > 1 for own in pieces]),
        )

    def word_terms(self, text: str) -> tuple[list[str], np.ndarray]:
        [trace] = self.predictor.trace([text])
        return list(trace.words), trace.contribution[-1]
