"""Our own method: ATAML's division of labour, on a frozen sentence encoder.

Texts are compared in several views (`views.py`), and a task fits a ridge head to their weighted sum, in
closed form (`view_head.py`). Meta-training learns what tasks share: a metric and a bank of neighbours, by
formulas; and by episodes, how far to trust each view, each example and each name.
"""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from fewshot_lib.data.corpus import Split
from fewshot_lib.data.episodes import Examples, sample_episode
from fewshot_lib.data.lexicon import Lexicon
from fewshot_lib.methods.closed_form import name_as_text, with_label_names
from fewshot_lib.methods.protocol import Checkpoint, Context, Learner, Predictor, Trace, Traits
from fewshot_lib.methods.ranges import Count, LargeCount, Positive, Steps
from fewshot_lib.methods.sentence.base import SentenceLearner, SentenceMethod
from fewshot_lib.methods.sentence.corpus_free import CorpusFreeLearner, SentencePredictor
from fewshot_lib.methods.sentence.heads import OUT_OF_REACH, scores_of, sparse_product
from fewshot_lib.methods.sentence.view_head import Tasks, ViewHead
from fewshot_lib.methods.sentence.views import VIEWS, Viewer, fit_space, summarise
from fewshot_lib.methods.training import TrainingSettings, train_with_early_stopping
from fewshot_lib.models.attentive import cross_entropy
from fewshot_lib.models.token_attention import embed

_FOLDS = 4
_TASKS_A_STEP = 12
_MOST_TEXTS = 5000  # Of meta-train, for the metric and the bank.


class SentenceMetaLearner(SentenceLearner):
    """With `remember`, a task that comes again is not compared again. That is for validation."""

    method: "SentenceMeta"

    def __init__(
        self, method: "SentenceMeta", viewer: Viewer, head: ViewHead, remember: bool = False
    ) -> None:
        self.method, self.viewer, self.head, self.encoder = method, viewer, head, viewer.encoder
        self._tasks: dict[tuple, Tasks] | None = {} if remember else None

    def task(self, support: Examples, queries: tuple[str, ...]) -> Tasks:
        """One task, with its texts compared."""
        tasks = {} if self._tasks is None else self._tasks
        if (support, queries) not in tasks:
            examples = self.method.examples(support)
            cosines = self.viewer.compare(examples, queries, self.head.together)
            tasks[support, queries] = Tasks.of([cosines], [torch.from_numpy(examples.targets)])
        return tasks[support, queries]

    def prepare(self, texts: Sequence[str]) -> None:
        super().prepare(texts)
        self.viewer.meet(texts)

    def adapt(self, support: Examples) -> Predictor:
        return SentenceMetaPredictor(self, support)


@dataclass(frozen=True, eq=False)
class SentenceMetaPredictor(Predictor):
    """The head is fitted as the queries are scored. That takes far less time than encoding one of them."""

    learner: SentenceMetaLearner
    support: Examples

    @torch.no_grad()
    def scores(self, texts: Sequence[str]) -> np.ndarray:
        multi_label = self.support.multi_label
        [logits] = self.learner.head(self.learner.task(self.support, tuple(texts)), multi_label)
        if multi_label and not self.learner.method.second_labels:
            logits = logits - OUT_OF_REACH
        return scores_of(logits, multi_label)

    @torch.no_grad()
    def trace(self, texts: Sequence[str]) -> list[Trace]:
        """It has one step. The contributions are from the two views that go word by word, to the ridge."""
        head, viewer = self.learner.head, self.learner.viewer
        examples, numbers = self.learner.method.examples(self.support), head.numbers()
        task = self.learner.task(self.support, ())
        [coefficients] = head.coefficients(head.kernel(task, numbers), task.targets, numbers)

        weights = viewer.attention_weights(examples)
        attended = embed(viewer.encoder(examples.texts), weights)
        columns = viewer.lexicon.columns(examples.texts)
        tfidf = viewer.lexicon.matrix(examples.texts, columns)
        weights["head"] = numbers.get("attended", 0) * attended.T @ coefficients
        weights["word_head"] = numbers.get("words", 0) * sparse_product(tfidf.T, coefficients)
        two_views = SentencePredictor(viewer.encoder, viewer.lexicon, columns, weights, examples.multi_label)
        rows = zip(texts, self.scores(texts), strict=True)
        return [two_views.trace_words(text, scores[None]) for text, scores in rows]


class SentenceMeta(SentenceMethod, TrainingSettings):
    """Fits a metric and a bank to meta-train in closed form, and trains the head on its episodes."""

    # The parts, which the ablation turns off one by one.
    layers: bool = True  # The views `first` and `middle`.
    neighbours: bool = True
    attention: bool = True
    words: bool = True
    metric: bool = True
    second_labels: bool = True
    meta_learn: bool = True  # Without it, the head's numbers stay as they start.

    shrinkage: Positive = 6.0  # Of the metric, towards the encoder's own.
    steps: Steps = 60
    rate: Positive = 0.1
    check_every: Steps = 20
    validation_episodes: LargeCount = 40
    training_episodes: Count = 96  # Their texts are compared once, and each step draws some of them.

    revision = 2
    traits = Traits(
        amplifies_rounding=False,
        quick_seconds=40,
        budgets={"smoke": {"max_tokens": 12, "steps": 2, "validation_episodes": 2, "training_episodes": 4}},
    )

    def unread_settings(self) -> set[str]:
        unread = super().unread_settings()
        if self.corpus_free or not self.meta_learn:
            unread |= {"training_episodes", *TrainingSettings.model_fields}
        return unread

    def views(self) -> list[str]:
        used = {"mean": True, "first": self.layers, "middle": self.layers, "neighbours": self.neighbours}
        used |= {"attended": self.attention, "words": self.words}
        return [view for view in VIEWS if used[view]]

    def new_head(self) -> ViewHead:
        return ViewHead(self.views(), self.label_names)

    def training_queries(self, train: Split) -> int:
        """For each label of a task in meta-training."""
        return 10

    def examples(self, support: Examples) -> Examples:
        """A name counts twice: bare, and as a topic, which the encoder often reads better."""
        if not self.label_names:
            return support
        named = with_label_names(support)
        topics = tuple(f"Topic: {name_as_text(label)}" for label in support.labels)
        targets = np.concatenate([named.targets, named.targets[-len(topics) :]])
        return replace(named, ids=named.ids + topics, texts=named.texts + topics, targets=targets)

    def learn_from_corpus(self, train: Split, validation: Split, context: Context) -> Checkpoint:
        encoder, rng = self.encoder(context), np.random.default_rng(context.seed)
        background = context.background() or train.texts
        lexicon = Lexicon.of(background)
        names = self.examples(Examples.of(train.documents[:1], train.labels, train.multi_label)).texts
        encoder.prepare([*train.texts, *names])
        sample = [train.documents[i] for i in rng.permutation(len(train.documents))[:_MOST_TEXTS]]
        known = Examples.of(sample, train.labels, train.multi_label)
        summaries, targets = summarise(encoder(known.texts)), torch.from_numpy(known.targets)

        def space_without(labels: Sequence[str]) -> dict[str, Tensor]:
            others = targets[:, [train.labels.index(label) for label in labels]].sum(1) == 0
            if not others.any():
                return {}
            return fit_space(summaries[:, others], targets[others], self.shrinkage if self.metric else None)

        space, head, trained = space_without([]), self.new_head(), Checkpoint()
        if self.meta_learn:
            # What is fitted to a task's own labels would look better than it does on new ones. So each
            # fold of the labels is viewed only as the other labels teach.
            folds = []
            for fold in label_folds(train, context.n_way, rng):
                rest = _lexicon_without(fold, lexicon, background)
                folds.append((fold, Viewer(self.views(), encoder, space_without(fold.labels), rest)))
            tasks, answers = self._training_tasks(folds, head.together, context, rng)
            viewer = Viewer(self.views(), encoder, space, lexicon)
            learner = SentenceMetaLearner(self, viewer, head, remember=True)
            trained = self._train_head(learner, tasks, answers, validation, context)
        facts = trained.facts | {name: round(number.item(), 3) for name, number in head.numbers().items()}
        return replace(trained, tensors=space | head.state_dict(), data=lexicon.state(), facts=facts)

    def _training_tasks(
        self,
        folds: Sequence[tuple[Split, Viewer]],
        together: bool,
        context: Context,
        rng: np.random.Generator,
    ) -> tuple[Tasks, Tensor]:
        """Episodes of each fold, with their texts compared, and their queries' targets [B, q, N]."""
        cosines, targets, answers = [], [], []
        for number, (fold, viewer) in enumerate(folds):
            size = min(context.n_way, len(fold.labels)), context.k_shot, self.training_queries(fold)
            share = range(number, self.training_episodes, len(folds))
            episodes = [sample_episode(fold, *size, rng) for _ in share]
            viewer.meet([text for each in episodes for text in each.support.texts + each.query.texts])
            for episode in episodes:
                examples = self.examples(episode.support)
                cosines.append(viewer.compare(examples, episode.query.texts, together))
                targets.append(torch.from_numpy(examples.targets))
                answers.append(torch.from_numpy(episode.query.targets))
        return Tasks.of(cosines, targets), pad_sequence(answers, batch_first=True)

    def _train_head(
        self, learner: SentenceMetaLearner, tasks: Tasks, answers: Tensor, validation: Split, context: Context
    ) -> Checkpoint:
        """Leaves the learner's head with the numbers that did best on meta-validation."""
        head, multi_label = learner.head, validation.multi_label

        def losses_of_step(rng: np.random.Generator) -> Iterator[Tensor]:
            drawn = rng.permutation(len(answers))[:_TASKS_A_STEP]
            present = head.queries_to_train_on(answers[drawn], multi_label, rng)
            logits = head(Tasks(tasks.cosines[drawn], tasks.targets[drawn], present), multi_label)
            yield (present * cross_entropy(logits, answers[drawn], multi_label)).sum() / present.sum()

        trained = train_with_early_stopping(self, head, losses_of_step, validation, context, learner=learner)
        head.load_state_dict(trained.tensors)
        return trained

    def load(self, checkpoint: Checkpoint, context: Context) -> Learner:
        if self.corpus_free:
            return CorpusFreeLearner(
                self, self.encoder(context), self.attention, self.words, self.second_labels
            )
        return self.view_learner(checkpoint, context)

    def view_learner(self, checkpoint: Checkpoint, context: Context) -> SentenceMetaLearner:
        space, head = dict(checkpoint.tensors), self.new_head()
        if space:
            head.load_state_dict({"log_numbers": space.pop("log_numbers")})
        lexicon = Lexicon(**checkpoint.data) if checkpoint.data else Lexicon.of([])
        return SentenceMetaLearner(self, Viewer(self.views(), self.encoder(context), space, lexicon), head)


def label_folds(train: Split, n_way: int, rng: np.random.Generator) -> list[Split]:
    """Equal parts of meta-train, each with enough labels for a task, or else half. They may overlap."""
    count = len(train.labels)
    size = max(2, min(n_way, math.ceil(count / 2)), count // _FOLDS)
    order = rng.permutation(count)
    chosen = [np.roll(order, fold * count // _FOLDS)[:size] for fold in range(_FOLDS)]
    return [replace(train, labels=tuple(train.labels[i] for i in own)) for own in chosen]


def _lexicon_without(fold: Split, lexicon: Lexicon, background: Sequence[str]) -> Lexicon:
    """The `lexicon` of the `background`, as it would be without the texts of a fold's labels."""
    own = {fold.documents[i].text for members in fold.members.values() for i in members}
    removed = Lexicon.of([text for text in background if text in own])
    frequency = Counter(lexicon.frequency) - Counter(removed.frequency)
    return Lexicon(lexicon.documents - removed.documents, frequency, lexicon.keeps_marks)
