"""Downloading what some runs need before any of them starts, or naming all that is missing at once."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path

from fewshot_lib.data.corpora import corpus_downloads
from fewshot_lib.data.download import fetch, is_present
from fewshot_lib.data.sources.nltk_files import BROWN, REUTERS
from fewshot_lib.data.vectors import vectors_downloads
from fewshot_lib.errors import UserError
from fewshot_lib.experiments.options import Options
from fewshot_lib.experiments.records import find_record
from fewshot_lib.experiments.spec import Spec
from fewshot_lib.experiments.user_methods import find_row
from fewshot_lib.methods.baselines.ulmfit import Ulmfit
from fewshot_lib.models.language_model import local_commit, read_or_download
from fewshot_lib.models.pretrained import DEFAULT_ENCODER, E5_ENCODER, load_encoder, local_folder

type Missing = dict[str, Callable[[], object]]  # Each thing's name, and the call that downloads it.

_FILES_NAMED_FROM_ONE_FOLDER = 4


def prefetch(specs: Iterable[Spec]) -> None:
    """Download what these runs read."""
    _download(_missing_for(list(specs)))


def prefetch_book(specs: Iterable[Spec], options: Options, since: float) -> None:
    """Download what the notebooks read themselves, and what the runs read that have no record yet."""
    missing = _missing_files(REUTERS.downloads() + vectors_downloads(options.vectors or "spacy"))
    missing |= _missing_encoders([DEFAULT_ENCODER, E5_ENCODER])
    if not options.scheduler:  # A cluster's workers download for themselves.
        missing |= _missing_for([spec for spec in specs if not find_record(spec, since)])
    _download(missing)


def _missing_for(specs: Sequence[Spec]) -> Missing:
    def values_of(setting: str) -> list[str]:
        values = [spec.settings.get(setting) for spec in specs]
        return sorted({value for value in values if isinstance(value, str)})

    files = []
    for corpus in sorted({spec.corpus for spec in specs}):
        files += corpus_downloads(corpus)
    for vectors in values_of("vectors"):
        files += vectors_downloads(vectors)
    if any(isinstance(find_row(spec.method, spec.source).method, Ulmfit) for spec in specs):
        files += BROWN.downloads()
    models = {spec.settings["language_model"] for spec in specs if "language_model" in spec.fingerprints()}
    return _missing_files(files) | _missing_encoders(values_of("sentence_encoder")) | _missing_models(models)


def _missing_files(names: Iterable[str]) -> Missing:
    return {name: partial(fetch, name) for name in names if not is_present(name)}


def _missing_encoders(names: Iterable[str]) -> Missing:
    return {name: partial(load_encoder, name, "cpu") for name in names if not local_folder(name)}


def _missing_models(names: Iterable[str]) -> Missing:
    absent = [name for name in names if not (Path(name).is_dir() or local_commit(name))]
    return {name: partial(read_or_download, name) for name in absent}


def _download(missing: Missing) -> None:
    """The first failure ends it, because without a network each further try would only wait in vain."""
    names = list(missing)
    for done, name in enumerate(names):
        try:
            missing[name]()
        except UserError as error:
            raise UserError(f"missing: {_summary(names[done:])}; {error}") from error


def _summary(names: Sequence[str]) -> str:
    """The names, with a count in place of the many files of one folder."""
    folders = [name.partition("/")[0] for name in names]
    counts = Counter(folders)
    shown = [
        name if counts[folder] <= _FILES_NAMED_FROM_ONE_FOLDER else f"{counts[folder]} files of {folder}/"
        for name, folder in zip(names, folders, strict=True)
    ]
    return ", ".join(dict.fromkeys(shown))
