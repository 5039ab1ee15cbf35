"""In-context learning (Brown et al., 2020): the support set is written out, and a language model goes on.

No weight moves. A label's score is the likelihood of its whole name, as the words that follow the query.
With `calibrate`, that is divided by its likelihood after an empty text (Zhao et al., 2021).
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Annotated, Literal, NamedTuple

import numpy as np
from pydantic import Field
from scipy.special import softmax

from fewshot_lib.data.episodes import Examples
from fewshot_lib.errors import UserError
from fewshot_lib.methods.closed_form import name_as_text
from fewshot_lib.methods.fast.prompt import CachedPrompt
from fewshot_lib.methods.protocol import Checkpoint, Context, Learner, Method, Predictor, Rule, Track, Traits
from fewshot_lib.methods.ranges import LargeCount
from fewshot_lib.models.language_model import (
    DEFAULT_MODEL,
    SMALL_MODEL,
    Ids,
    LanguageModel,
    load_language_model,
)
from fewshot_lib.storage import digest

FEWEST_TOKENS = 8  # Of each text. A task that leaves less room is refused.
_MEANINGLESS = ("dax", "wug", "fep", "zib", "kiv", "vog", "nuz", "jek", "tob", "pif")


class Wording(NamedTuple):
    """A prompt is the `instruction`, and then for each example `before`, its text, `after` and its label."""

    instruction: str
    before: str
    after: str


WORDINGS = {
    "plain": Wording("", "\n\nText:", "\nLabel:"),
    "arrow": Wording("", "\n", " ->"),
    "listed": Wording("Give each text one of these labels: {labels}.", "\n\nText:", "\nLabel:"),
    "question": Wording("The categories are: {labels}.", "\n\n", "\nWhich category is this? Answer:"),
}


class Prompt(Method):
    """It learns nothing from a corpus. The settings from `order` on test what a prompt relies on."""

    language_model: str = DEFAULT_MODEL  # A name on the model hub, or a folder.
    wording: Literal["plain", "arrow", "listed", "question"] = "plain"
    calibrate: bool = False
    max_tokens: LargeCount = 128  # Of each text.
    arithmetic: Literal["float32", "bfloat16"] = "float32"
    order: Annotated[int, Field(ge=0, lt=2**32)] | Literal["grouped"] = (
        0  # A seed for the examples' order, or by label.
    )
    labels: Literal["true", "meaningless", "shuffled"] = "true"
    examples: bool = True

    traits = Traits(
        adaptation="slowest",
        quick_seconds=100,
        trains_on=(),  # So its runs share one worker, and one copy of the model.
        several_labels=False,
        training_share=0,
        budgets={"smoke": {"language_model": SMALL_MODEL, "max_tokens": FEWEST_TOKENS}},
    )

    @property
    def track(self) -> Track:  # type: ignore[override]
        return "examples" if self.labels == "meaningless" else "names"

    def unread_settings(self) -> set[str]:
        return set() if self.examples else {"order"}

    def load(self, checkpoint: Checkpoint, context: Context) -> Learner:
        model = load_language_model(self.language_model, context.device, self.arithmetic)
        return PromptLearner(self, model, context.progress)

    def names(self, support: Examples) -> list[str]:
        """What the prompt calls each label."""
        if self.labels == "meaningless":
            return [f"{_MEANINGLESS[i % 10]}{i // 10 or ''}" for i in range(len(support.labels))]
        as_words = [" ".join(name_as_text(label).split()) for label in support.labels]
        are_distinct = all(as_words) and len(set(as_words)) == len(as_words)  # Those of -1 and 1 are not.
        return as_words if are_distinct else list(support.labels)

    def shown(self, support: Examples) -> list[tuple[str, int]]:
        """The prompt's examples in their order: each text, and the number of the label that it is given."""
        if not self.examples:
            return []
        labels, task = support.targets.argmax(axis=1), int(digest(support.texts), 16)
        if self.labels == "shuffled":
            labels = np.random.default_rng(task).permutation(labels)
        if self.order == "grouped":
            order = np.argsort(labels, kind="stable")
        else:
            order = np.random.default_rng([task, 1 + self.order]).permutation(len(labels))
        return [(support.texts[i], labels[i]) for i in order]


@dataclass(frozen=True)
class WrittenTask:
    """A support set as tokens. Each part is tokenized alone, so a query is written just as an example is."""

    prompt: Ids
    query: Callable[[str], Ids]
    answers: list[Ids]  # For each label.


def write_task(method: Prompt, model: LanguageModel, support: Examples) -> WrittenTask:
    """If the model cannot read so much, all texts are cut to one length: the longest that fits."""

    def words(text: str) -> Ids:
        """On one line, so that a text cannot pass for a part of the wording."""
        return model.encode("".join(f" {word}" for word in text.split()))

    wording, names = WORDINGS[method.wording], method.names(support)
    start = model.start + model.encode(wording.instruction.format(labels=", ".join(sorted(names))))
    before, after, labels = model.encode(wording.before), model.encode(wording.after), list(map(words, names))
    shown = [(words(text), labels[label]) for text, label in method.shown(support)]
    # An answer ends as an example does. Without that, "alarm" would always beat "alarm set".
    answers = [label + before[:1] for label in labels]

    def prompt(limit: int) -> Ids:
        return start + [token for text, label in shown for token in before + text[:limit] + after + label]

    # There is always room for a query of the full length, so the limit does not depend on the queries.
    room = model.context - len(before) - len(after) - max(map(len, answers))
    limits = range(method.max_tokens, min(method.max_tokens, FEWEST_TOKENS) - 1, -1)
    limit = next((each for each in limits if len(prompt(each)) + each <= room), None)
    if limit is None:
        raise UserError(
            f"{method.language_model} reads {model.context:,} tokens, too few for {len(shown)} examples of "
            f"{limits[-1]} tokens; choose fewer ways or shots, or another language_model"
        )
    return WrittenTask(prompt(limit), lambda text: before + words(text)[:limit] + after, answers)


@dataclass(frozen=True)
class PromptLearner(Learner):
    method: Prompt
    model: LanguageModel
    progress: Callable[[float], None]

    def adapt(self, support: Examples) -> Predictor:
        if support.multi_label:
            raise UserError("a prompt gives each text one label, but these texts may have several")
        task = write_task(self.method, self.model, support)
        prompt = CachedPrompt(self.model, task.prompt)
        bias = prompt.log_likelihoods([task.query("")], task.answers) if self.method.calibrate else 0

        def scores(texts: Sequence[str]) -> np.ndarray:
            return softmax(prompt.log_likelihoods(list(map(task.query, texts)), task.answers) - bias, axis=1)

        return Rule(scores)

    def score_tasks(self, tasks: Sequence[tuple[Examples, Sequence[str]]]) -> Iterator[np.ndarray]:
        for support, _ in tasks:  # So that a task that cannot fit is refused before the work.
            write_task(self.method, self.model, support)
        for done, scores in enumerate(super().score_tasks(tasks), start=1):
            self.progress(done / len(tasks))
            yield scores
