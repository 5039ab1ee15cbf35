import numpy as np
import pytest
import torch
from made_up_examples import LABELS, NEW, TEXTS
from sentence_transformers import SentenceTransformer

from fewshot_lib.classifier.examples import make_task
from fewshot_lib.classifier.fine_tuning import fine_tune
from fewshot_lib.classifier.reader import MAX_TOKENS, Reader
from fewshot_lib.classifier.scorer import Scorer, plain_vectors
from fewshot_lib.models.pretrained import DEFAULT_ENCODER


@pytest.fixture(scope="module")
def reader():
    return Reader.of(DEFAULT_ENCODER, "cpu")


def test_a_short_text_gets_the_vector_that_sentence_transformers_gives_it(reader):
    theirs = SentenceTransformer(DEFAULT_ENCODER, device="cpu").encode([*NEW, ""])
    np.testing.assert_allclose(plain_vectors(reader.read([*NEW, ""])), theirs, atol=1e-5)


@pytest.mark.parametrize("seed", range(10))
def test_pieces_fit_the_encoder_and_lose_no_token(reader, seed):
    reader = Reader(reader.encoder, by_sentence=seed % 2)
    parts = ["rain ", "Unbelievably", ". ", "\n", "雨", "3.14 ", "😀 ", ","]
    text = "".join(np.random.default_rng(seed).choice(parts, 80 * seed))
    [pieces] = reader.pieces([text])
    assert max(map(len, pieces)) <= MAX_TOKENS
    whole = reader.encoder.model.tokenizer(text, add_special_tokens=False, verbose=False)["input_ids"]
    assert [token for piece in pieces for token in piece[1:-1]] == whole
    end_to_end = [token for piece in pieces for token in piece]
    assert [end_to_end[position] for _, positions in reader.words(text) for position in positions] == whole


def test_a_long_text_is_cut_into_pieces_like_the_examples(reader):
    text = "Mr. Lee put the rate at 3.5 per cent, they said. " * 40
    assert len(reader.suited_to([text]).pieces([text])[0]) == 6  # 640 tokens, and room for 126.
    [pieces] = reader.suited_to(TEXTS).pieces([text])
    assert len(pieces) == 40
    assert {reader.encoder.model.tokenizer.decode(piece[-3:-1]) for piece in pieces} == {"said."}


def test_fine_tuning_draws_a_label_together_and_repeats_exactly(reader):
    support = make_task(TEXTS, LABELS, None, False).examples
    start = plain_vectors(reader.read(TEXTS))
    first, second = (
        plain_vectors(Reader(fine_tune(reader.encoder, support, start)).read(TEXTS)) for _ in range(2)
    )
    assert torch.equal(first, second)
    same = torch.from_numpy(support.targets @ support.targets.T) > 0
    before, after = ((v @ v.T)[same].mean() - (v @ v.T)[~same].mean() for v in (start, first))
    assert after > before + 0.01


@pytest.mark.parametrize("several", [False, True])
def test_the_tokens_of_a_piece_add_up_to_its_score(reader, several):
    support = make_task(TEXTS, LABELS, None, False).examples
    reader = reader.suited_to(TEXTS)
    scorer = Scorer.fit(reader, support, reader.read(TEXTS), several)
    text = "Snow fell on the onions"
    [[piece]] = reader.pieces([text])
    with torch.no_grad():
        marks = scorer._token_vectors(piece)[[0, -1]].sum(dim=0) @ scorer.weights["head"]
    _, terms = scorer.word_terms(text)
    np.testing.assert_allclose(terms.sum(dim=0) + marks, scorer.outputs([text]).raw[0], atol=2e-3)


def test_fine_tuning_sees_the_words_after_a_long_blob(reader):
    [start] = reader.encoder.starts(["A" * 3000 + " my card was charged twice"])
    assert "charged twice" in reader.encoder.model.tokenizer.decode(start)
