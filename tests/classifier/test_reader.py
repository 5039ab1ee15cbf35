import numpy as np
import pytest
from made_up_examples import LABELS, NEW, TEXTS
from sentence_transformers import SentenceTransformer

from fewshot_lib.classifier.embedder import Embedder
from fewshot_lib.classifier.examples import make_task
from fewshot_lib.classifier.explaining import word_terms
from fewshot_lib.classifier.fine_tuning import fine_tune
from fewshot_lib.classifier.reader import MAX_TOKENS, Reader
from fewshot_lib.classifier.scorer_fitting import fit_scorer
from fewshot_lib.models.pretrained import DEFAULT_ENCODER, E5_ENCODER
from fewshot_lib.models.sentence import SentenceEncoder

ENCODER = SentenceEncoder(DEFAULT_ENCODER, "cpu", MAX_TOKENS)


@pytest.fixture(scope="module")
def reader():
    return Reader(ENCODER.tokenizer)


def plain_vectors(encoder, texts):
    return Embedder(encoder, {}).plain(Reader(encoder.tokenizer).read(texts))


@pytest.mark.parametrize(("name", "prompt"), [(DEFAULT_ENCODER, ""), (E5_ENCODER, "query: ")])
def test_a_short_text_gets_the_vector_that_sentence_transformers_gives_it(name, prompt):
    theirs = SentenceTransformer(name, device="cpu").encode([*NEW, ""], prompt=prompt)
    encoder = SentenceEncoder(name, "cpu", MAX_TOKENS)
    np.testing.assert_allclose(plain_vectors(encoder, [*NEW, ""]), theirs, atol=1e-5)
    assert encoder.is_narrow == (name == E5_ENCODER)


@pytest.mark.parametrize("seed", range(10))
def test_pieces_fit_the_encoder_and_lose_no_token(reader, seed):
    reader = Reader(reader.tokenizer, by_sentence=seed % 2)
    parts = ["rain ", "Unbelievably", ". ", "\n", "雨", "3.14 ", "😀 ", ","]
    text = "".join(np.random.default_rng(seed).choice(parts, 80 * seed))
    [message] = reader.read([text])
    pieces = message.pieces
    assert max(map(len, pieces)) <= MAX_TOKENS
    whole = ENCODER.model.tokenizer(text, add_special_tokens=False, verbose=False)["input_ids"]
    assert [token for piece in pieces for token in piece[1:-1]] == whole
    end_to_end = [token for piece in pieces for token in piece]
    assert [end_to_end[position] for _, positions in reader.words(message) for position in positions] == whole


def test_a_long_text_is_cut_into_pieces_like_the_examples(reader):
    text = "Mr. Lee put the rate at 3.5 per cent, they said. " * 40
    assert len(reader.suited_to([text]).read([text])[0].pieces) == 6  # 640 tokens, and room for 126.
    pieces = reader.suited_to(TEXTS).read([text])[0].pieces
    assert len(pieces) == 40
    assert {ENCODER.model.tokenizer.decode(piece[-3:-1]) for piece in pieces} == {"said."}


def test_fine_tuning_draws_a_label_together_and_repeats_exactly(reader):
    support = make_task(TEXTS, LABELS, None, False).examples
    start = plain_vectors(ENCODER, TEXTS)
    first, second = (plain_vectors(fine_tune(ENCODER, support, start), TEXTS) for _ in range(2))
    np.testing.assert_array_equal(first, second)
    same = support.targets @ support.targets.T > 0
    before, after = ((v @ v.T)[same].mean() - (v @ v.T)[~same].mean() for v in (start, first))
    assert after > before + 0.01


@pytest.mark.parametrize("narrow", [False, True])
@pytest.mark.parametrize("several", [False, True])
def test_the_tokens_of_a_piece_add_up_to_its_score(reader, several, narrow):
    support, text = make_task(TEXTS, LABELS, None, False).examples, "Snow fell on the onions"
    scorer = fit_scorer(
        Embedder(ENCODER, {}), support, reader.read(TEXTS), several=several, by_sentence=True, narrow=narrow
    )
    [message] = reader.read([text])
    marks = scorer.embed.token_shares(message.pieces[0])[[0, -1]].sum(axis=0) @ scorer.weights["head"]
    _, terms = word_terms(reader, scorer, text)
    total = terms.sum(axis=0) + marks + scorer.weights["bias"]
    np.testing.assert_allclose(total, scorer.outputs([message]).raw[0], atol=2e-3)


def test_fine_tuning_sees_the_words_after_a_long_blob(reader):
    [start] = reader.tokenizer.starts(["A" * 3000 + " my card was charged twice"])
    assert "charged twice" in ENCODER.model.tokenizer.decode(start)
