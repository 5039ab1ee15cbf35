"""A model as JSON data and named arrays, and back. Its encoder is not among them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict
from typing import Any

import numpy as np

from fewshot_lib.classifier.calibration import Calibration
from fewshot_lib.classifier.model import AnswerKind, Model
from fewshot_lib.classifier.reader import Reader
from fewshot_lib.classifier.routing import PrecisionEvidence
from fewshot_lib.classifier.scorer import Scorer
from fewshot_lib.data.lexicon import Lexicon
from fewshot_lib.models.tokenizer import Piece, PieceTokenizer


def take_apart(model: Model) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    reader = model.reader
    description = {
        "prompt": reader.tokenizer.prompt,
        "by_sentence": reader.by_sentence,
        "newest_only": reader.newest_only,
        "languages": reader.languages,
        "kind": asdict(model.kind),
        "lexicon": model.scorer.lexicon.state(),
        "columns": list(model.scorer.columns),
    }
    groups = {
        "scorer": model.scorer.weights,
        "calibration": asdict(model.calibration),
        "record": asdict(model.evidence),
    }
    arrays = {
        f"{group}.{name}": values
        for group, members in groups.items()
        for name, values in members.items()
        if values is not None
    }
    return description, arrays


def assemble(
    saved: Mapping[str, Any],
    arrays: Mapping[str, np.ndarray],
    tokenizer: PieceTokenizer,
    embed: Callable[[Sequence[Piece]], np.ndarray],
) -> Model:
    def group(name: str) -> dict[str, np.ndarray]:
        return {key.removeprefix(f"{name}."): arrays[key] for key in arrays if key.startswith(f"{name}.")}

    kind = AnswerKind(**saved["kind"])
    reader = Reader(tokenizer, saved["by_sentence"], saved["newest_only"], saved["languages"])
    columns = {stem: column for column, stem in enumerate(saved["columns"])}
    any_piece = kind.several and reader.by_sentence
    scorer = Scorer(embed, Lexicon(**saved["lexicon"]), columns, group("scorer"), any_piece)
    calibration, evidence = Calibration(**group("calibration")), PrecisionEvidence(**group("record"))
    return Model(kind, reader, scorer, calibration, evidence, frozenset(saved.get("known", ())))
