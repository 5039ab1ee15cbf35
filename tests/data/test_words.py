import random

import pytest

from fewshot_lib.data.lexicon import Lexicon
from fewshot_lib.data.words import is_token, tokenize, tokenize_as_saved

SENTENCES = {
    "Hindi": "मेरा पार्सल नहीं आया",
    "Tamil": "என் பொருள் வரவில்லை",
    "Bengali": "আমার টাকা ফেরত দিন",
    "Thai": "พัสดุ ยังไม่มา",
    "Arabic with vowels": "لَمْ يَصِلْ الطَّرْد",
    "Hebrew with vowels": "שָׁלוֹם עֲלֵיכֶם",
    "German with loose marks": "zuru\u0308ck zur tu\u0308r",
    "Persian": "می\u200cخواهم بروم",
    "Russian with stress": "моя\u0301 посы\u0301лка",
}


def test_tokens_are_words_and_numbers():
    assert tokenize("U.S. <Wheat> up 1,234.5 pct, to $3.") == "u s wheat up 1,234.5 pct to 3".split()


@pytest.mark.parametrize("sentence", SENTENCES.values(), ids=SENTENCES)
def test_words_with_marks_stay_whole(sentence):
    words = sentence.split()
    assert tokenize(f"«{sentence}», 12!") == [*words, "12"]
    assert all(is_token(word) for word in words) and not is_token(sentence)
    assert tokenize_as_saved(sentence, keeps_marks=False) != words


def test_format_1_cuts_a_word_at_its_marks():
    assert tokenize_as_saved("मेरा पार्सल", keeps_marks=False) == ["म", "र", "प", "र", "सल"]


def test_a_saved_lexicon_reads_words_as_it_did_when_it_was_saved():
    of_format_1 = Lexicon(**{"documents": 1, "frequency": {"म": 1, "र": 1}})
    assert set(of_format_1.weights("मेरा")) == {"म", "र"}
    text = "मेरा tu\u0308r"
    of_format_2 = Lexicon(**{"documents": 1, "frequency": {}, "keeps_marks": True})
    assert set(Lexicon(**of_format_2.state()).weights(text)) == {"मेरा", "tu", "r"}
    assert set(Lexicon(**Lexicon.of([text]).state()).weights(text)) == {"मेरा", "tu\u0308r"}


def test_latin_text_is_cut_alike_for_saved_classifiers_of_both_formats():
    rng = random.Random(0)
    for _ in range(500):
        text = "".join(rng.choices("aZéİệ09.,_- '’😊\u0308\u200d\ufe0f", k=20))
        assert tokenize_as_saved(text, keeps_marks=True) == tokenize_as_saved(text, keeps_marks=False)
