"""A user's method declares its track, is held to it, and learns nothing from a query's place."""

from itertools import pairwise

import numpy as np
import pytest
from own_methods import GUESSING_THE_SHUFFLE, MINE, OPTIONS, REMEMBERING, RUN, accuracy, spec

from fewshot_lib.cli import main
from fewshot_lib.errors import UserError
from fewshot_lib.experiments.spec import make_spec

HEAD = """
import numpy as np
from fewshot_lib import from_function

def overlap(texts, others):
    return np.array([[len(set(a.split()) & set(b.split())) for b in others] for a in texts], float)

@from_function{}
def Mine(support, texts):
    plain = overlap(texts, support.texts) @ support.targets
    return {}
"""
AS_A_SET = "plain - plain.mean(axis=0)"
BY_NAME = "plain + 9 * overlap(texts, support.labels)"


def write(folder, scores, track=None):
    (folder / "mine.py").write_text(HEAD.format(f"(track={track!r})" if track else "", scores))


def test_a_setting_moves_a_method_to_another_track_and_is_no_part_of_the_key():
    plain = make_spec("sentence-prototypes", "reuters-single", OPTIONS)
    named = make_spec("sentence-prototypes", "reuters-single", OPTIONS, settings={"label_names": True})
    assert (plain.track, named.track) == ("examples", "names")
    assert "track" not in plain.model_dump_json()


@pytest.mark.parametrize(
    "declaration",
    ['track = "joint"', '@property\n    def track(self): return "joint" if self.size else "names"'],
)
def test_a_class_declares_its_track(own_folder, declaration):
    (own_folder / "mine.py").write_text(MINE)
    assert spec().track == "examples"
    (own_folder / "mine.py").write_text(f"{MINE}\n    {declaration}")
    assert spec().track == "joint"


def test_an_unknown_track_is_refused(own_folder):
    write(own_folder, "plain", "transductive")
    with pytest.raises(UserError, match="choose from examples, names, joint"):
        spec()


@pytest.mark.parametrize(
    ("scores", "claimed", "needed"),
    [
        (AS_A_SET, None, "joint"),
        (AS_A_SET, "names", "joint"),
        (BY_NAME, None, "names"),
        (
            "plain + [{name: 0 for name in support.labels if 'label' not in name}[support.labels[0]]]",
            None,
            "names",
        ),
    ],
)
def test_a_method_that_sees_more_than_it_claims_is_told_its_track(
    own_folder, capsys, scores, claimed, needed
):
    write(own_folder, scores, claimed)
    assert main(RUN) == 2
    assert f'track="{needed}"' in capsys.readouterr().err
    write(own_folder, scores, needed)
    assert main(RUN) == 0


def test_random_scores_are_not_taken_for_a_breach(own_folder):
    write(own_folder, "np.random.default_rng().random(plain.shape)")
    assert main(RUN) == 0


def test_a_querys_place_gives_nothing_away(own_folder):
    write(own_folder, "np.eye(5)[np.arange(len(texts)) * 5 // len(texts)]", "joint")
    assert accuracy(spec()) < 30  # Chance is 20. In the order drawn, it would get nearly all.


def test_shuffling_leaves_an_honest_methods_score_as_it_was(own_folder, monkeypatch):
    write(own_folder, "plain")
    shuffled = accuracy(spec())
    monkeypatch.setattr("fewshot_lib.experiments.single_run.ShuffledQueries", lambda learner: learner)
    assert np.isclose(shuffled, accuracy(spec(), OPTIONS.model_copy(update={"fresh": True})))
    assert shuffled > 30


def test_the_seed_does_not_undo_the_shuffle(own_folder):
    (own_folder / "mine.py").write_text(GUESSING_THE_SHUFFLE)
    assert accuracy(spec()) < 30


def test_not_even_the_checks_show_the_queries_label_by_label(own_folder):
    write(own_folder, "(print(*texts, sep='\\0', end='\\1', file=open('seen', 'a')), plain)[1]")
    accuracy(spec())
    label_of = {document.text: document.labels for document in spec().load_corpus().test.documents}
    calls = (own_folder / "seen").read_text().split("\1")[:-1]
    assert len(calls) > spec().episodes
    for call in calls:
        labels = [label_of[text] for text in call.split("\0")]
        assert np.mean([one == other for one, other in pairwise(labels)]) < 0.5  # As drawn, over 0.9.


def test_a_method_that_remembers_earlier_episodes_is_refused(own_folder, capsys):
    (own_folder / "mine.py").write_text(REMEMBERING.format(file=None))
    assert main([*RUN[:4], "--episodes", "20"]) == 2
    assert "depend on earlier episodes" in capsys.readouterr().err
