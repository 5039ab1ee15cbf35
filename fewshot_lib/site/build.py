"""Building the book: do every run, execute the notebooks with papermill, then call jupyter-book."""

import logging
import os
import shutil
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import nbformat
import yaml
from tqdm import tqdm

from fewshot_lib.course.labs import write_student_notebooks
from fewshot_lib.course.slides.build import MATHJAX, build_slides
from fewshot_lib.data.npm import unpack
from fewshot_lib.errors import BuildFailed, UserError, check_choice
from fewshot_lib.experiments.options import Options
from fewshot_lib.experiments.prefetch import prefetch_book
from fewshot_lib.experiments.runner import run_all
from fewshot_lib.hardware import default_jobs
from fewshot_lib.site.archives import without_note, write_archives
from fewshot_lib.site.article.build import write_article
from fewshot_lib.site.evidence import add_evidence
from fewshot_lib.site.launch import add_buttons, find_repository, write_colab_copies
from fewshot_lib.site.parameters import fold_parameters
from fewshot_lib.site.playground.build import write_playground
from fewshot_lib.site.stopwatch import Stopwatch
from fewshot_lib.storage import clear_drafts, draft_prefix, making, site_source
from fewshot_lib.studies.needs import BUILD_START, NEEDS

log = logging.getLogger(__name__)


def build_book(options: Options, out: Path, only: str | None = None, watch: Stopwatch | None = None) -> Path:
    """Build the site into `out/html`, and return its first page. A failure leaves the last site as it was.

    With `only`, one chapter is executed, and the others keep the outputs that they have in the last site.
    """
    started, site, watch = time.time(), out / "html", watch or Stopwatch()
    chapters = sorted(notebook.stem for notebook in (site_source() / "book").glob("*.ipynb"))
    if only:
        check_choice("chapter", only, chapters)
    chosen = [only] if only else chapters
    repository = find_repository(site_source())
    specs = [spec for chapter in chosen if chapter in NEEDS for spec in NEEDS[chapter](options)]
    if site.exists() and not (site / ".buildinfo").exists():
        raise UserError(
            f"{site} is not a built book, and would be replaced; move it, or choose another --out"
        )
    since = started if options.fresh else 0
    if not only:
        with watch.stage("downloads"):
            prefetch_book(specs, options, since)
    out.mkdir(parents=True, exist_ok=True)
    clear_drafts(out)
    with tempfile.TemporaryDirectory(prefix=draft_prefix(), dir=out) as folder:
        draft = Path(folder)
        with watch.stage("slides"):  # First, so that a mistake in a deck is named before the long work.
            decks = site_source().glob("book/slides/*.md")
            build_slides(decks, draft / "_build" / "html" / "slides", book="../book/course/slides.html")
        with watch.stage("the article"):
            write_article(site_source() / "book", draft / "_build" / "html")
        with watch.stage("training and testing"):
            run_all(specs, options, since)
        _copy_source(draft)
        for chapter in set(chapters) - set(chosen):
            if (executed := site / "_sources" / "book" / f"{chapter}.ipynb").exists():
                nbformat.write(without_note(executed), draft / "book" / executed.name)
        with watch.stage("notebooks"):
            _execute_all([draft / "book" / f"{chapter}.ipynb" for chapter in chosen], options, started, watch)
        if repository:
            notebooks = [*site_source().glob("book/*.ipynb"), *draft.glob("book/labs/*.ipynb")]
            write_colab_copies(notebooks, draft / "_build" / "html" / "colab", repository)
            add_buttons(draft / "book", repository)
        with watch.stage("the playground's files"):
            write_playground(draft / "book")
        with watch.stage("rendering"):
            _render(draft)
            add_evidence(draft / "_build" / "html")
            write_archives(draft / "_build" / "html", site_source(), with_source=not repository)
        with making(site):
            if site.exists():
                site.rename(draft / "previous")
            (draft / "_build" / "html").rename(site)
    tqdm.write(watch.report(), sys.stderr)
    return site / "index.html"


def _copy_source(draft: Path) -> None:
    source = site_source()
    shutil.copytree(source / "book", draft / "book", ignore=shutil.ignore_patterns("results", "labs", ".*"))
    write_student_notebooks(source / "book" / "labs", draft / "book" / "labs")  # Never the solutions.
    for name in "_toc.yml", "_config.yml":
        shutil.copyfile(source / name, draft / name)
    _add_mathjax(draft / "book" / "_static")


def _add_mathjax(folder: Path) -> None:
    """The site's own copy. Without one a page shows its formulas as TeX, and still asks no other host."""
    try:
        unpack(MATHJAX, {"es5/tex-svg-full.js": folder / "mathjax.js", "LICENSE": folder / "mathjax-LICENSE"})
    except UserError as error:
        log.warning("The formulas will stay as TeX: %s. Build the book again to retry.", error)


def _call(module: str, arguments: list[str], **variables: str) -> subprocess.CompletedProcess[str]:
    # The kernel must be this Python, even where the user has another one installed as "python3".
    environment = os.environ | {"JUPYTER_PREFER_ENV_PATH": "1"} | variables
    command = [sys.executable, "-c", module, *arguments]
    return subprocess.run(command, env=environment, capture_output=True, text=True, errors="replace")


def _execute_all(notebooks: list[Path], options: Options, started: float, watch: Stopwatch) -> None:
    def execute(notebook: Path) -> None:
        with watch.part("notebooks", notebook.stem):
            _execute(notebook, options, started)

    with ThreadPoolExecutor(options.jobs or default_jobs()) as pool:
        list(tqdm(pool.map(execute, notebooks), "Notebooks", len(notebooks)))


def _execute(notebook: Path, options: Options, started: float) -> None:
    parameters = yaml.safe_dump(options.model_dump(exclude_defaults=True) | {"profile": options.profile})
    arguments = [str(notebook), str(notebook), "--parameters_yaml", parameters, "--no-progress-bar"]
    # The model hub draws its progress as widgets, and a page with a widget loads scripts from other hosts.
    variables = {BUILD_START: str(started), "OMP_NUM_THREADS": "1", "HF_HUB_DISABLE_PROGRESS_BARS": "1"}
    done = _call("from papermill.cli import papermill; papermill()", arguments, **variables)
    if done.returncode:  # An interrupted notebook looks complete, so only the exit status tells.
        cause = done.stderr.rpartition("Exception encountered at")[2].strip()
        raise BuildFailed(f"the chapter {notebook.stem} failed at {cause}")
    content = nbformat.read(notebook, as_version=4)
    del content.metadata["papermill"]  # It holds paths of this machine.
    fold_parameters(content, options)
    nbformat.write(content, notebook)


def _render(draft: Path) -> None:
    tqdm.write("Rendering the site", sys.stderr)
    arguments = ["build", str(draft), "--warningiserror", "--nitpick", "--keep-going", "--quiet"]
    done = _call("from jupyter_book.cli.main import main; main()", arguments)
    if done.returncode:
        raise BuildFailed(
            f"jupyter-book failed:\n{done.stderr.partition('Traceback')[0].strip() or done.stderr}"
        )
