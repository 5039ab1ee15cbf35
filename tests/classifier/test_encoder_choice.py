import numpy as np
import pytest
from made_up_examples import ANSWERS, LABELS, NEW, TEXTS

from fewshot_lib.classifier import FewShotClassifier
from fewshot_lib.classifier.encoder_choice import choose_encoder, readable_languages
from fewshot_lib.classifier.language import foreign_language
from fewshot_lib.models.pretrained import DEFAULT_ENCODER, E5_ENCODER, MULTILINGUAL_ENCODER

RUSSIAN = ["Ночью ожидается сильный дождь", "Нападающий забил два гола", "Обжарьте лук с чесноком"]
SWAHILI = ["Mvua kubwa inatarajiwa usiku wa leo", "Timu yetu ilishinda mchezo wa jana jioni"]


@pytest.mark.parametrize(
    "text", ["ok", "Refund", "Order status", "iPhone 12 Pro", "12345", "play jazz", "😀", ""]
)
def test_a_few_english_words_are_not_foreign(text):
    assert foreign_language(text, ["en"]) is None


@pytest.mark.parametrize(
    ("texts", "fine_grained", "encoder"),
    [
        (TEXTS, False, E5_ENCODER),
        (TEXTS, True, DEFAULT_ENCODER),
        (TEXTS * 20 + RUSSIAN, True, DEFAULT_ENCODER),
        (TEXTS + RUSSIAN, True, MULTILINGUAL_ENCODER),
        (["Rechnung", "Lieferung", "Anmeldung"], False, MULTILINGUAL_ENCODER),
    ],
)
def test_the_encoder_suits_the_language_and_the_task(texts, fine_grained, encoder):
    assert choose_encoder(texts, fine_grained) == encoder


def test_the_multilingual_encoder_reads_its_own_languages_and_those_of_the_examples():
    assert foreign_language(SWAHILI[0], readable_languages(MULTILINGUAL_ENCODER, RUSSIAN)) == "sw"
    assert foreign_language(SWAHILI[0], readable_languages(MULTILINGUAL_ENCODER, SWAHILI)) is None
    assert readable_languages("someone/else", RUSSIAN) is None


def test_russian_needs_no_flag():
    classifier = FewShotClassifier().fit(RUSSIAN, ["a", "b", "c"])
    new = ["Завтра будет гроза", "Вратарь отбил мяч", "Запеките картошку в масле"]
    assert classifier.predict([*new, *NEW]).tolist() == ["a", "b", "c"] * 2


def test_negation_needs_no_flag():
    praise = ["It works very well", "A lovely little lamp", "Well worth the money", "I would buy it again"]
    blame = ["It broke in a week", "A flimsy little lamp", "A waste of money", "I would never buy it again"]
    classifier = FewShotClassifier().fit(praise + blame, ["positive"] * 4 + ["negative"] * 4)
    new = ["The handle is good", "The handle is not good", "I cannot recommend it", "It never let me down"]
    assert classifier.predict(new).tolist() == ["positive", "negative", "negative", "positive"]


def test_a_given_encoder_is_obeyed_and_a_chosen_one_is_saved(tmp_path):
    assert FewShotClassifier(DEFAULT_ENCODER).fit(TEXTS, LABELS).encoder_ == DEFAULT_ENCODER
    chosen = FewShotClassifier().fit(TEXTS, LABELS)
    chosen.save(tmp_path)
    loaded = FewShotClassifier.load(tmp_path)
    assert loaded.encoder == E5_ENCODER
    np.testing.assert_array_equal(loaded.predict_proba(NEW), chosen.predict_proba(NEW))


def test_a_narrow_encoder_learns_several_labels_too():
    texts, labels = [*TEXTS, "Rain stopped the match"], [*([label] for label in LABELS), ["sport", "weather"]]
    classifier = FewShotClassifier(E5_ENCODER).fit(texts, labels)
    assert classifier.predict([*NEW, texts[-1]]) == [*([answer] for answer in ANSWERS), labels[-1]]
