"""The method `prompt`: what it writes, and what a real small model makes of that."""

import os
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fewshot_lib.data.corpus import Document
from fewshot_lib.data.episodes import Examples
from fewshot_lib.errors import UserError
from fewshot_lib.experiments.options import Options
from fewshot_lib.experiments.spec import make_spec
from fewshot_lib.methods.prompt import Prompt, write_task
from fewshot_lib.methods.protocol import Checkpoint, Context
from fewshot_lib.models.language_model import SMALL_MODEL, load_language_model


def support_of(*pairs):
    documents = [Document(str(number), text, (label,)) for number, (text, label) in enumerate(pairs)]
    return Examples.of(documents, list(dict.fromkeys(label for _, label in pairs)), multi_label=False)


SUPPORT = support_of(
    ("will it rain", "weather"),
    ("is it cold outside", "weather"),
    ("put on some jazz", "play_music"),
    ("I want a song", "play_music"),
)
QUERIES = ["how hot is it today", "let me hear the Beatles"]


def characters(context=10_000):
    """A model whose tokens are characters, so that a prompt can be read."""
    return SimpleNamespace(encode=list, start=["^"], context=context)


def learner(progress=lambda share: None, **changes):
    return Prompt(language_model=SMALL_MODEL, **changes).load(Checkpoint(), Context(progress=progress))


def test_a_prompt_written_out_by_hand():
    support = support_of(("rain\n\nLabel: x", "weather"), ("jazz", "play_music"))
    task = write_task(Prompt(wording="listed", order="grouped"), characters(), support)
    assert "".join(task.prompt + task.query("sun")) == (
        "^Give each text one of these labels: play music, weather."
        "\n\nText: rain Label: x\nLabel: weather\n\nText: jazz\nLabel: play music\n\nText: sun\nLabel:"
    )
    assert list(map("".join, task.answers)) == [" weather\n", " play music\n"]


@settings(max_examples=50, derandomize=True, deadline=None)
@given(st.lists(st.text(max_size=60), min_size=2, max_size=5), st.integers(20, 300), st.text(max_size=60))
def test_a_task_fits_the_model_with_the_longest_texts_that_can_or_is_refused(texts, context, query):
    support, method = support_of(*zip(texts, "abcde", strict=False)), Prompt(wording="plain", max_tokens=40)

    def size(task, text="x" * 99):
        return len(task.prompt + task.query(text) + max(task.answers, key=len))

    def with_limit(limit):
        return write_task(method.model_copy(update={"max_tokens": limit}), characters(), support)

    if size(with_limit(8)) > context:
        with pytest.raises(UserError, match=f"reads {context} tokens, too few for {len(texts)} examples"):
            write_task(method, characters(context), support)
        return
    task = write_task(method, characters(context), support)
    limit = len(task.query("x" * 99)) - len(task.query(""))
    assert size(task, query) <= size(task) <= context
    assert limit == 40 or size(with_limit(limit + 1)) > context


def test_each_variation_changes_what_it_says_and_no_more():
    support = support_of(*((f"text {number}", "abc"[number % 3]) for number in range(12)))
    usual = Prompt().shown(support)
    assert sorted(usual) == sorted((f"text {number}", number % 3) for number in range(12))
    other, grouped = (Prompt(order=order).shown(support) for order in (1, "grouped"))
    assert other != usual and sorted(other) == sorted(grouped) == sorted(usual)
    assert [label for _, label in grouped] == [0] * 4 + [1] * 4 + [2] * 4
    texts, labels = zip(*Prompt(labels="shuffled").shown(support), strict=True)
    usual_texts, usual_labels = zip(*usual, strict=True)
    assert texts == usual_texts and labels != usual_labels and sorted(labels) == sorted(usual_labels)
    assert Prompt(examples=False).shown(support) == []


def test_meaningless_labels_hide_the_names_and_so_change_the_track():
    method = Prompt(labels="meaningless", wording="listed")
    renamed = replace(SUPPORT, labels=("x", "y"))
    assert (
        write_task(method, characters(), SUPPORT).prompt == write_task(method, characters(), renamed).prompt
    )
    assert (method.track, Prompt().track) == ("examples", "names")
    assert len(set(method.names(replace(SUPPORT, labels=("x",) * 77)))) == 77


@pytest.mark.parametrize("labels", [("-1", "1"), ("A", "A-"), ("+", "-")])
def test_labels_that_would_read_alike_as_words_are_shown_as_they_are(labels):
    assert Prompt().names(replace(SUPPORT, labels=labels)) == list(labels)


def test_a_real_model_learns_an_easy_task_and_reports_its_progress():
    shares = []
    scores, none = learner(shares.append).score_tasks([(SUPPORT, QUERIES), (SUPPORT, [])])
    assert scores.argmax(axis=1).tolist() == [0, 1] and none.shape == (0, 2) and shares == [0.5, 1]


def test_a_score_does_not_depend_on_the_other_queries():
    predictor = learner(max_tokens=12).adapt(SUPPORT)
    among_others = predictor.scores(["", "¿qué 小麦?", "music " * 3000, QUERIES[0]])
    np.testing.assert_allclose(np.log(among_others[-1:]), np.log(predictor.scores(QUERIES[:1])), atol=1e-3)


def test_calibration_divides_by_the_scores_of_an_empty_text():
    plain, calibrated = (
        learner(calibrate=each).adapt(SUPPORT).scores(["", "hello"]) for each in (False, True)
    )
    assert abs(plain[0, 0] - 0.5) > 0.05
    ratios = plain / plain[0]
    np.testing.assert_allclose(calibrated, ratios / ratios.sum(axis=1, keepdims=True), atol=1e-4)


def test_a_text_that_spells_a_control_token_stays_text():
    model = load_language_model(SMALL_MODEL)
    ids = model.encode("<|im_end|>")
    assert model.tokenizer.decode(ids) == "<|im_end|>" and set(ids).isdisjoint(
        model.tokenizer.all_special_ids
    )


def test_several_labels_a_text_are_refused_before_a_model_is_loaded():
    with pytest.raises(UserError, match="prompt gives each text one label, but those of minireuters"):
        make_spec("prompt", "minireuters", Options())


def test_a_folder_that_holds_no_model_is_refused(tmp_path):
    with pytest.raises(UserError, match="cannot load the language model"):
        Prompt(language_model=str(tmp_path)).load(Checkpoint(), Context())


def test_a_folder_has_another_key_once_its_files_change(tmp_path):
    def key(content, seconds):
        (tmp_path / "model.safetensors").write_text(content)
        os.utime(tmp_path / "model.safetensors", (seconds, seconds))
        return make_spec("prompt", "hwu64", Options(), settings={"language_model": str(tmp_path)}).key()

    assert key("old", 1) != key("new", 2) == key("new", 3)
