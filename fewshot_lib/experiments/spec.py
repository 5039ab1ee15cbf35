"""A Spec says everything about one run, and its keys say where the run's results are kept."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from fewshot_lib.data.corpora import CORPORA, LICENSED, load_corpus, load_manifest
from fewshot_lib.data.corpus import Corpus, Document, Split
from fewshot_lib.data.episodes import sample_episodes
from fewshot_lib.data.manifest import Manifest
from fewshot_lib.data.vectors import vectors_fingerprint
from fewshot_lib.errors import UserError
from fewshot_lib.experiments.options import Options, checked
from fewshot_lib.experiments.profiles import PROFILES
from fewshot_lib.experiments.registry import Row
from fewshot_lib.experiments.user_methods import find_row, is_users, load_user_method
from fewshot_lib.methods.prompt import Prompt
from fewshot_lib.methods.protocol import Method, Track
from fewshot_lib.models.language_model import model_fingerprint
from fewshot_lib.models.pretrained import encoder_fingerprint
from fewshot_lib.storage import digest
from fewshot_lib.user_files.corpus import TableCorpus, draw_table_corpus, load_table_corpus
from fewshot_lib.user_files.texts import TextColumns

PROTOCOL = 1  # Raise it when the sampling of episodes, a metric or a measurement changes.
SHARED_SETTINGS = ("vectors", "scale")  # Parameters that set the setting of that name in every method.


class Spec(BaseModel, frozen=True):
    """One run. `make_spec` makes it."""

    method: str
    settings: dict[str, Any]
    corpus: str
    rcv1: str | None = None
    table: TableCorpus | None = None  # Where `corpus` is a user's file.
    n_way: int
    k_shot: int
    train_n_way: int
    train_k_shot: int
    episodes: int
    seed: int
    profile: str
    study: str = "scores"  # What is measured on the test episodes: a name in `MEASUREMENTS`.
    source: str | None = None  # The fingerprint of the code, where `method` is a user's.

    def __str__(self) -> str:
        return f"{self.method} on {self.corpus}, {self.n_way}-way {self.k_shot}-shot"

    @property
    def row(self) -> Row:
        return find_row(self.method, self.source)

    @property
    def track(self) -> Track:
        """What the method may see in this run. A stored one may lack settings, so it is not built."""
        return self.row.method.model_copy(update=self.settings).track

    def with_present_code(self) -> "Spec":
        """This run, with a user's method as it is now. In a notebook it may have been edited since."""
        if self.source is None:
            return self
        present = self.model_copy(update={"source": load_user_method(self.method)})
        if present.row.method.model_dump() != self.row.method.model_dump():
            raise UserError(f"the settings of {self.method} have changed; call make_spec again")
        return present

    def build(self) -> Method:
        """The method, with this run's settings."""
        if self.settings.keys() != self.row.method.model_dump().keys():  # No default may stand in for one.
            raise UserError(f"{self.method} has other settings than this run names; call make_spec again")
        return type(self.row.method)(**self.settings)

    def load_corpus(self) -> Corpus:
        return load_table_corpus(self.table) if self.table else load_corpus(self.corpus, self.rcv1)

    def fingerprints(self) -> dict[str, str]:
        """What identifies the run's data. In the keys these stand for names and paths, which may change."""
        corpus = self.table or load_manifest(self.corpus, self.rcv1)
        fingerprints = {"corpus": corpus.fingerprint}
        if isinstance(vectors := self.settings.get("vectors"), str):
            fingerprints["vectors"] = vectors_fingerprint(vectors)
        if isinstance(encoder := self.settings.get("sentence_encoder"), str):
            fingerprints["sentence_encoder"] = encoder_fingerprint(encoder)
        if "language_model" in self.settings and isinstance(self.row.method, Prompt):
            fingerprints["language_model"] = model_fingerprint(self.settings["language_model"])
        return fingerprints

    def training_key(self, device: str = "cpu") -> str:
        """Runs with one training key share a checkpoint. `device` is a kind, such as "cuda"."""
        row = self.row
        traits = row.method.traits
        inputs = self.settings | self.fingerprints()
        inputs |= {"n_way": self.train_n_way, "k_shot": self.train_k_shot}
        ignored = {"corpus", "n_way", "k_shot", *traits.test_settings} - set(traits.trains_on)
        used = {name: value for name, value in inputs.items() if name not in ignored}
        trainer = self.source or traits.trained_as or row.class_name
        return digest([PROTOCOL, trainer, row.method.revision, self.seed, used | _on(device)])

    def key(self, device: str = "cpu") -> str:
        """The name of the run's record: a hash of all that its result depends on, and nothing else."""
        run = self.model_dump(exclude={"settings", "corpus", "rcv1", "table", "profile"})
        inputs = self.settings | self.fingerprints()
        return digest([PROTOCOL, self.row.method.revision, run | _on(device), inputs])


def _on(device: str) -> dict[str, str]:
    """The part of a key that names a kind of device. A key that names none is a CPU's."""
    return {} if device == "cpu" else {"on device": device}


def make_spec(
    method: str | type[Method],
    corpus: str | TableCorpus,
    options: Options,
    *,
    study: str = "scores",
    settings: Mapping[str, Any] | None = None,
    columns: tuple[TextColumns, str] = ("text", "label"),
    encoding: str | None = None,
) -> Spec:
    """The run that some options ask for, at 5-way 1-shot unless they say otherwise. It refuses bad input.

    `method` is a name from `fewshot list`, or a class of your own, or its name as `MODULE:CLASS`.
    `corpus` is a name, a table's path, with its `columns` and `encoding`, or the `table` of another spec.
    """
    if isinstance(method, type):
        method = f"{method.__module__}:{method.__qualname__}"
    if not isinstance(method, str):
        raise UserError('give this method by its name, such as "mine:Mine", or "__main__:Mine" in a notebook')
    source = load_user_method(method) if is_users(method) else None
    row, profile = find_row(method, source), PROFILES[options.profile]
    n_way, k_shot = options.n_way or 5, options.k_shot or 1

    rcv1, table = None, None
    if options.rcv1 and corpus in LICENSED:
        rcv1 = str(Path(options.rcv1).expanduser().resolve())
    if isinstance(corpus, TableCorpus):
        table, corpus = corpus, corpus.path
    elif _is_file(corpus):
        table = draw_table_corpus(Path(corpus).expanduser(), columns, n_way, k_shot, options.seed, encoding)
    else:
        _check_size(corpus, rcv1, n_way, k_shot)

    traits = row.method.traits
    if not traits.several_labels and _has_several_labels(corpus, rcv1, table):
        raise UserError(
            f"{method} gives each text one label, but those of {corpus} may have several; "
            "choose a corpus with one label a text, such as reuters-single"
        )
    train_n_way, train_k_shot = n_way, k_shot
    if not profile.published:  # The small profiles train once, at 5-way 1-shot, for all settings.
        train_k_shot = 1
        if not traits.fixed_n_way:
            train_n_way = min(n_way, 5)

    spec = Spec(
        method=method,
        settings=_settings(row, options, settings or {}),
        corpus=corpus,
        rcv1=rcv1,
        table=table,
        n_way=n_way,
        k_shot=k_shot,
        train_n_way=train_n_way,
        train_k_shot=train_k_shot,
        episodes=options.episodes or profile.episodes[traits.adaptation],
        seed=options.seed,
        profile=options.profile,
        study=study,
        source=source,
    )
    spec.fingerprints()  # Refuses unknown vectors.
    return spec


def _is_file(corpus: str) -> bool:
    """Whether a corpus is meant as a user's file. A name that is neither is refused as a misspelt corpus."""
    path = Path(corpus).expanduser()
    return corpus not in CORPORA and (bool(path.suffix) or path.exists())


def _has_several_labels(corpus: str, rcv1: str | None, table: TableCorpus | None) -> bool:
    return (load_table_corpus(table).test if table else load_manifest(corpus, rcv1)).multi_label


def _settings(row: Row, options: Options, changes: Mapping[str, Any]) -> dict[str, Any]:
    """The row's own settings, under the profile's budget, then the parameters, then the `changes`."""
    values = row.method.model_dump()
    values.update(row.method.traits.budgets.get(options.profile, {}))
    for name in SHARED_SETTINGS:
        if name in values and getattr(options, name) is not None:
            values[name] = getattr(options, name)
    settings = checked(type(row.method), values | dict(changes), "setting")
    for name in changes:
        if name in settings.unread_settings() and getattr(settings, name) != values[name]:
            raise UserError(f"setting {name} has no effect on this run of {row.label}; leave it out")
    return settings.model_dump()


@cache
def _check_size(corpus: str, rcv1: str | None, n_way: int, k_shot: int) -> None:
    """Refuse episodes that the corpus cannot fill. It reads only the manifest, so it needs no download."""
    manifest = load_manifest(corpus, rcv1)
    fewest_labels, split = min((len(manifest.labels[split]), split) for split in ("train", "test"))
    if n_way > fewest_labels:
        raise UserError(
            f"n_way is {n_way}, but {corpus} has {fewest_labels} meta-{split} labels; "
            f"choose from 2 to {fewest_labels}"
        )
    sizes = [(size, label) for split in manifest.labels for label, size in manifest.counts(split).items()]
    size, rarest = min(sizes)
    if k_shot >= size:
        raise UserError(
            f"k_shot is {k_shot}, but {corpus} has {size} documents of {rarest!r}, and one must be a query; "
            f"choose from 1 to {size - 1}"
        )
    # Where labels share documents, there can be too few for this N and K together.
    if isinstance(manifest, Manifest) and manifest.multi_label:
        for split, labels in manifest.labels.items():
            documents = tuple(Document(id_, "", own) for id_, own in manifest.documents[split].items())
            without_texts = Split(labels, documents, multi_label=True)
            sample_episodes(without_texts, min(n_way, len(labels)), k_shot, count=1)
