import json
from itertools import combinations

import pytest
from toy import toy_corpus

from fewshot_lib.cli import main
from fewshot_lib.data.corpus import SPLITS
from fewshot_lib.errors import UserError
from fewshot_lib.experiments.options import Options
from fewshot_lib.experiments.spec import Spec, make_spec
from fewshot_lib.user_files.corpus import draw_table_corpus, load_table_corpus


def toy_rows(multi_label=False):
    """Text, label and split of each document of the toy corpus."""
    corpus = toy_corpus(multi_label)
    return [(d.text, "|".join(d.labels), part) for part in SPLITS for d in getattr(corpus, part).documents]


def write(path, rows, header="text,label,ignored", mark=","):
    path.write_text("\n".join([header, *map(mark.join, rows)]))
    return path


def spec_of(path, columns=("text", "label"), **options):
    return make_spec("constant", str(path), Options(profile="smoke", **options), columns=columns)


def splits_of(spec):
    return [getattr(spec.load_corpus(), part) for part in SPLITS]


@pytest.mark.parametrize("multi_label", [False, True])
def test_no_label_or_text_crosses_between_splits(tmp_path, multi_label):
    rows = toy_rows(multi_label)
    copies = [(text.upper(), *rest) for text, *rest in rows]
    splits = splits_of(spec_of(write(tmp_path / "a.csv", rows + copies)))
    assert [len(split.labels) for split in splits] == [13, 4, 7]
    assert sorted(text for split in splits for text in split.texts) == sorted(row[0] for row in rows)
    for one, other in combinations(splits, 2):
        assert not {label for d in one.documents for label in d.labels} & {*other.labels}
    assert splits[0].multi_label == multi_label


def test_a_split_column_is_obeyed_whatever_the_seed(tmp_path):
    path = write(tmp_path / "a.csv", toy_rows(), "text,label,Split")
    assert [splits_of(spec_of(path, seed=seed))[2].labels for seed in (0, 1)] == [tuple("tuvwx")] * 2


def test_the_key_follows_content_columns_and_seed_but_not_path_or_format(tmp_path):
    rows = [(text, label, f"other {label}") for text, label, _ in toy_rows()]
    path = write(tmp_path / "a.csv", rows)
    first = spec_of(path)
    assert spec_of(write(tmp_path / "b.tsv", rows, "Title\n\nText\tLabel\tx", "\t")).key() == first.key()
    assert splits_of(spec_of(path, seed=1))[2].labels != splits_of(first)[2].labels
    others = [spec_of(path, seed=1), spec_of(path, ("text", "ignored"))]
    others.append(spec_of(write(path, [("a new text", *rows[0][1:]), *rows[1:]])))
    assert len({spec.key() for spec in [first, *others]}) == 4


def test_the_key_follows_text_that_only_the_background_has(tmp_path):
    rows = toy_rows()
    one, other = (spec_of(write(tmp_path / f"{t}.csv", [*rows, (t, "lone", "")])) for t in ("one", "other"))
    assert splits_of(one) == splits_of(other)
    assert "one" in one.load_corpus().background()
    assert one.key() != other.key()


def test_a_worker_draws_the_same_corpus_from_the_spec_or_refuses(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write(tmp_path / "a.csv", toy_rows(), "body,tag,x")
    sent = [spec_of("a.csv", ("body", "tag"), seed=seed).model_dump_json() for seed in (3, 4)]
    monkeypatch.chdir(tmp_path.parent)
    assert len(Spec.model_validate_json(sent[0]).load_corpus().test.documents) == 7 * 12
    write(tmp_path / "a.csv", toy_rows()[1:], "body,tag,x")
    with pytest.raises(UserError, match="changed during the run"):
        Spec.model_validate_json(sent[1]).load_corpus()


def test_a_corpus_is_loaded_in_the_encoding_in_which_it_was_drawn(tmp_path):
    path = write(tmp_path / "a.csv", toy_rows())
    path.write_bytes(path.read_bytes() + "\nΩ,lone,".encode("cp437"))
    table = draw_table_corpus(path, ("text", "label"), 5, 1, 0, "cp437")
    assert "Ω" in load_table_corpus(table).background()


def test_labels_whose_texts_went_to_another_split_are_left_out(tmp_path):
    shared = [(f"shared {i}", "p1|p2|p3|p4|p5|p6", "") for i in range(2)]
    spec = spec_of(write(tmp_path / "a.csv", toy_rows() + shared))
    assert min(len(members) for split in splits_of(spec) for members in split.members.values()) >= 2
    assert "fewer than 2 texts: 'p" in spec.table.notes[0]


@pytest.mark.parametrize(
    ("header", "extra", "options", "message"),
    [
        ("x", [], {"n_way": 12}, "need 26 labels with 2 texts or more .* has 24 among its 24"),
        ("x", [], {"k_shot": 12}, "13 texts or more .* has 0 among its 24"),
        ("split", [], {"n_way": 6}, "the test split .* needs 6 labels .* has 5"),
        ("split", [("new", "a", "test")], {}, "line 290: 'a' is in both train and test"),
        ("split", [("new", "a", "")], {}, "line 290: the split is ''"),
    ],
)
def test_a_table_that_cannot_fill_the_episodes_is_refused(tmp_path, header, extra, options, message):
    with pytest.raises(UserError, match=message):
        spec_of(write(tmp_path / "a.csv", toy_rows() + extra, f"text,label,{header}"), **options)


def test_the_advice_for_too_few_labels_can_be_followed(tmp_path):
    def table(labels):
        return write(tmp_path / "a.csv", [row for row in toy_rows() if row[1] in labels])

    with pytest.raises(UserError, match="among its 2; use `fewshot fit`"):
        spec_of(table("ab"))
    with pytest.raises(UserError, match="choose --n-way 3,"):
        spec_of(table("abcdefghi"))
    assert spec_of(table("abcdefghi"), n_way=3).table


def test_rows_that_say_no_label_are_left_out_of_a_corpus(tmp_path):
    with_none = write(tmp_path / "a.csv", [("hello", "[]", ""), *toy_rows()])
    assert spec_of(with_none).key() == spec_of(write(tmp_path / "b.csv", toy_rows())).key()


def test_run_learns_a_table_and_reports_what_it_left_out(tmp_path, cache, capsys):
    path = write(tmp_path / "a.csv", [*toy_rows(), ("just one", "rare", "")], "text,topic,x")
    command = f"run svm --corpus {path} --label-column topic --profile smoke --json"
    assert main(command.split()) == 0
    out, err = capsys.readouterr()
    assert json.loads(out)["corpus"] == str(path)
    assert json.loads(out)["scores"]["accuracy"]["mean"] > 80
    assert "fewer than 2 texts: 'rare'" in err
    assert "13/4/7 labels" in err
