"""The chapters' own from-scratch cells, run on the toy corpus and held equal to the library.

A cell tagged `from-scratch` builds a method. One tagged `equals-library` is the check that the reader sees.
"""

import ast
from functools import cache
from pathlib import Path

import nbformat
import numpy as np
import pytest
import torch
from sklearn.linear_model import Ridge
from torch.nn import functional as F
from toy import toy_corpus

from fewshot_lib.data.episodes import sample_episodes
from fewshot_lib.data.vectors import load_vectors
from fewshot_lib.methods import closed_form
from fewshot_lib.methods.maml import MamlLearner

BOOK = Path(__file__).parents[2] / "book"
BUILDING = ["prototypes", "meta-learning", "ataml", "closed-form"]
TEACHING = [*BUILDING, "episodes", "data", "network", "attention", "gradients", "hybrid", "modern", "field"]
TEACHING += ["benchmark", "prompts"]
CORPUS = toy_corpus(multi_label=False)


def cells(chapter, tag):
    notebook = nbformat.read(BOOK / f"{chapter}.ipynb", 4)
    return [cell.source for cell in notebook.cells if tag in cell.metadata.get("tags", [])]


def run(sources, names):
    assert sources
    for source in sources:
        exec(source, names)
    return names


@pytest.fixture(scope="module")
def built(vectors):
    """The names that a chapter has defined, once its cells have trained its model and checked it."""

    @cache
    def build(chapter):
        names = {"corpus": CORPUS, "word_vectors": vectors, "table": load_vectors(vectors), "seed": 0}
        with torch.random.fork_rng([]):
            return run(cells(chapter, "from-scratch") + cells(chapter, "equals-library"), names)

    return build


def episodes(n_way, k_shot):
    return sample_episodes(CORPUS.test, n_way, k_shot, count=2, seed=1, n_query=2)


@pytest.mark.parametrize(("n_way", "k_shot"), [(2, 1), (4, 5)])
def test_prototypes_have_the_librarys_loss_and_gradient(built, n_way, k_shot):
    names = built("prototypes")
    ours, theirs = names["convolution"], names["library"].embedding.convolution
    for episode in episodes(n_way, k_shot):
        logits = names["query_logits"](names["embed"], episode)
        our_loss = F.cross_entropy(logits, names["answers"](episode.query))
        their_loss = names["library"].episode_loss(episode)
        torch.testing.assert_close(our_loss, their_loss)
        [our_gradient] = torch.autograd.grad(our_loss, ours.weight)
        [their_gradient] = torch.autograd.grad(their_loss, theirs.weight)
        assert (our_gradient.permute(1, 2, 0) - their_gradient).norm() < 1e-2 * their_gradient.norm()


@pytest.mark.parametrize("multi_label", [False, True])
def test_maml_takes_the_librarys_inner_steps(built, multi_label):
    names = built("meta-learning")
    [episode] = sample_episodes(toy_corpus(multi_label).test, n_way=3, k_shot=2, count=1)
    ours = names["adapt"](names["network"].initial_weights(3), names["text_loss"], episode.support, rate=0.1)
    theirs = MamlLearner(names["method"], names["network"]).fast_weights(episode.support)
    torch.testing.assert_close(ours, theirs, atol=1e-5, rtol=1e-4)


def test_the_meta_gradient_in_the_plane_is_the_slope_of_the_meta_loss(built):
    names = built("meta-learning")
    tasks = [
        {part: [each.double() for each in task[part]] for part in ("support", "query")}
        for task in names["new_tasks"][:3]
    ]

    def meta_loss(centre):
        return names["meta_loss"]({"centre": centre}, names["disc_loss"], tasks)

    assert torch.autograd.gradcheck(meta_loss, torch.tensor([5.0, 3.0], dtype=torch.float64).requires_grad_())


def test_the_start_ends_near_the_middle_of_the_ring(built):
    names = built("meta-learning")
    middle = torch.stack([task["centre"] for task in names["new_tasks"]]).mean(dim=0)
    assert (names["starts"][0] - middle).norm() > 5
    assert (names["starts"][-1] - middle).norm() < 1


@pytest.mark.parametrize("batched", [False, True], ids=["plain", "batched"])
def test_ataml_has_the_librarys_meta_gradient_for_every_shared_weight(built, batched):
    names = built("ataml")
    network, tasks = names["network"], episodes(n_way=3, k_shot=2)
    library = names["method"].learner(network) if batched else names["library"]
    our_weights = [names["attention"], *names["first"].parameters(), *names["second"].parameters()]
    ours = torch.autograd.grad(names["meta_loss"](tasks), our_weights)
    their_weights = [network.attention, *network.encoder.parameters()]
    theirs = torch.autograd.grad(sum(library.meta_losses(tasks)), their_weights)
    for our, their in zip(ours, theirs, strict=True):
        our = our.permute(1, 2, 0) if our.ndim == 3 else our
        assert (our - their).norm() < 1e-2 * their.norm()


def test_the_ridge_head_is_the_librarys_and_scikit_learns_at_several_shots(built):
    names = built("closed-form")
    support = episodes(n_way=3, k_shot=4)[0].support
    x, y = names["features"](support.texts).detach(), torch.from_numpy(support.targets)
    coefficients, bias = closed_form.ridge(x[:, :-1] @ x[:, :-1].T, support, penalty=0.5 / 4)
    expected = [
        torch.cat([x[:, :-1].T @ coefficients, bias[None]]),
        Ridge(alpha=0.5, fit_intercept=False).fit(x, y).coef_.T,
    ]
    for formula in ("ridge", "ridge_by_features"):
        for head in expected:
            np.testing.assert_allclose(names[formula](x, y, 0.5), head, atol=1e-4)


@pytest.mark.parametrize(
    ("chapter", "right", "wrong"),
    [
        ("prototypes", ".norm(dim=2)", ".square().sum(dim=2)"),
        ("meta-learning", "create_graph=True)", "create_graph=False)"),
        ("ataml", "create_graph=True", "retain_graph=True"),
        ("closed-form", "kernel + penalty *", "kernel + 2 * penalty *"),
    ],
)
def test_the_readers_check_catches_a_mistake(built, chapter, right, wrong):
    names = dict(built(chapter))
    # Define the functions again, with the mistake, around the weights that were trained without it.
    source = "\n".join(cells(chapter, "from-scratch"))
    functions = [
        ast.get_source_segment(source, node)
        for node in ast.parse(source).body
        if isinstance(node, ast.FunctionDef)
    ]
    run(functions + cells(chapter, "equals-library"), names)
    run([function.replace(right, wrong) for function in functions], names)
    with pytest.raises(AssertionError):
        run(cells(chapter, "equals-library"), names)


@pytest.mark.parametrize("chapter", TEACHING)
def test_a_teaching_chapter_opens_with_its_aims_and_closes_with_a_summary_and_exercises(chapter):
    notebook = nbformat.read(BOOK / f"{chapter}.ipynb", 4)
    assert "{admonition} After this chapter you can" in notebook.cells[0].source
    end = notebook.cells[-1].source
    assert end.index("## Summary") < end.index("## Exercises") < end.index("{dropdown} Answers")
