"""What each word of a text adds to a scorer's raw scores."""

import numpy as np
import torch

from fewshot_lib.classifier.embedder import Embedder
from fewshot_lib.classifier.reader import Reader
from fewshot_lib.classifier.scorer import Scorer, piece_attention
from fewshot_lib.methods.sentence.heads import stem_terms


def word_terms(reader: Reader, scorer: Scorer, text: str) -> tuple[list[str], np.ndarray]:
    """The words that are read, and their terms: [words, columns].

    The scores are linear in the tokens' states, so the terms add up to them, but for the share of the marks
    at a piece's start and end, and of an encoder's vector that is no mean of its tokens.
    """
    assert isinstance(scorer.embed, Embedder)
    [message], weights = reader.read([text]), scorer.weights
    vectors = scorer.embed(message.pieces)
    attention = piece_attention(vectors, weights["prototypes"]) * [len(piece) for piece in message.pieces]
    shares = attention / np.linalg.norm(attention @ vectors)
    token_terms = np.concatenate(
        [
            share * scorer.embed.token_shares(piece) @ weights["head"]
            for piece, share in zip(message.pieces, shares, strict=True)
        ]
    )

    words = reader.words(message)
    spellings, word_head = [word for word, _ in words], torch.from_numpy(weights["word_head"])
    terms = stem_terms(message.text, spellings, scorer.lexicon, scorer.columns, word_head).numpy()
    for row, (_, positions) in zip(terms, words, strict=True):
        row += token_terms[positions].sum(axis=0)
    return spellings, terms
