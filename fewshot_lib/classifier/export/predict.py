"""An exported text classifier. First run `pip install -r requirements.txt`, with Python 3.12 or later.

python predict.py FILE.csv [--precision 0.95]  # prints text,label,score

from predict import Classifier
Classifier().route(["My parcel is late"], precision=0.95)
"""

import argparse
import json
import sys
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import batched, chain, compress
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from tokenizers import Tokenizer

from fewshot_lib.classifier.answer_cells import answer_cells, tally
from fewshot_lib.classifier.answering import Answerer
from fewshot_lib.classifier.limits import checked_texts
from fewshot_lib.classifier.model_parts import assemble
from fewshot_lib.errors import UserError
from fewshot_lib.models.tokenizer import Piece, PieceTokenizer
from fewshot_lib.user_files.csv_output import write_csv
from fewshot_lib.user_files.rows import read_table

_TOKENS_A_BATCH = 512


class Classifier:
    """The classifier in a folder. It uses all the cores, unless it is given a number of `threads`."""

    def __init__(self, folder: str | Path = Path(__file__).parent, threads: int = 0) -> None:
        folder, options = Path(folder), onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        self._encoder = onnxruntime.InferenceSession(
            folder / "encoder.onnx", options, ["CPUExecutionProvider"]
        )
        saved = json.loads((folder / "classifier.json").read_bytes())
        backend = Tokenizer.from_file(str(folder / "tokenizer.json"))
        tokenizer = PieceTokenizer(backend, saved["prompt"], saved["max_tokens"], saved["unknown_id"])
        with np.load(folder / "classifier.npz") as arrays:
            self.model = assemble(saved, arrays, tokenizer, self._embed)
        self.classes: list[Any] = saved["classes"]

    def _embed(self, pieces: Sequence[Piece]) -> np.ndarray:
        """A batch holds pieces of one length, so that no time goes on padding."""
        by_length, vectors = defaultdict(list), dict[Piece, np.ndarray]()
        for piece in dict.fromkeys(pieces):
            by_length[len(piece)].append(piece)
        for length, alike in by_length.items():
            for batch in batched(alike, max(1, _TOKENS_A_BATCH // length)):
                [found] = self._encoder.run(None, {"ids": np.array(batch, np.int64)})
                vectors.update(zip(batch, found, strict=True))
        return np.stack([vectors[piece] for piece in pieces])

    def predict_proba(self, texts: Iterable[str]) -> np.ndarray:
        """[texts, classes], calibrated."""
        answers = Answerer(self.model, self.classes).answers(checked_texts(texts))
        return np.array([answer.probabilities for answer in answers]).reshape(-1, len(self.classes))

    def route(self, texts: Iterable[str], precision: float | None = None) -> list[Any]:
        """Each text's label, or its list of labels. None if it is unreadable, or unsure at a `precision`."""
        routed = []
        for answer in Answerer(self.model, self.classes, precision).answers(checked_texts(texts)):
            labels = list(compress(self.classes, answer.chosen))
            routed.append((labels if self.model.kind.as_lists else labels[0]) if answer.accepted else None)
        return routed


def _note(message: object) -> None:
    print(message, file=sys.stderr)


def main() -> int:
    parser = argparse.ArgumentParser(description="Label each row of a table, and print text,label,score.")
    parser.add_argument("file", type=Path, help="a CSV, TSV, JSON or xlsx file")
    parser.add_argument("--precision", type=float, metavar="P", help="label only rows that are this sure")
    parser.add_argument("--text-column", action="append", metavar="NAME", help="(default: text)")
    parser.add_argument("--encoding", metavar="NAME", help="the file's, if it is guessed wrongly")
    arguments = parser.parse_args()
    try:
        columns = tuple(arguments.text_column or ["text"])
        table = read_table(arguments.file, columns, _note, encoding=arguments.encoding)
        classifier = Classifier()
        answerer = Answerer(classifier.model, classifier.classes, arguments.precision)
    except UserError as error:
        _note(f"Error: {error}")
        return 2
    answered = zip(table.texts(), answer_cells(table.texts(), answerer), strict=True)
    with open(sys.stdout.fileno(), "w", encoding="utf-8", newline="", closefd=False) as out:
        write_csv(chain([["text", "label", "score"]], ([text, *cells] for text, cells in answered)), out)
    for message in tally(answerer, table.count):
        _note(message)
    return 0


if __name__ == "__main__":
    sys.exit(main())
