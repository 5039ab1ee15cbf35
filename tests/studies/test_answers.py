from fewshot_lib.experiments.statistics import Estimate
from fewshot_lib.studies.answers import Difference, average, listed


def test_independent_errors_add_in_squares():
    assert average([Estimate(1, 3), Estimate(2, 4)]) == Difference(1.5, 2.5)


def test_a_difference_has_its_sign_and_an_interval_only_if_one_is_known():
    gaps = [Difference(2, 1), Difference(-0.01, 1), Difference(-3.25001)]
    assert list(map(str, gaps)) == ["+2.0 ± 1.0", "+0.0 ± 1.0", "-3.3"]


def test_a_list_in_words():
    assert [listed("a"), listed("ab"), listed("abc")] == ["a", "a and b", "a, b and c"]
