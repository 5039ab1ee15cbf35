PROFILE ?= quick
PARTS ?= tuning targets verdicts splits chapters starts benchmark prompts
PORT ?= 8000
ENVIRONMENT ?= environment.yml
CONDA ?= $(firstword $(foreach tool,micromamba mamba conda,$(shell command -v $(tool))))
PREFIX := $(CURDIR)/.conda
RUN := PATH="$(PREFIX)/bin:$$PATH" CONDA_PREFIX="$(PREFIX)" PYTHONNOUSERSITE=1
PYTEST := pytest -n auto --maxprocesses 4 --dist worksteal

.PHONY: book pdf serve test lint test-library test-scripts test-versions test-lowest test-newest bench bench-book bench-classifier bench-draws bench-export bench-playground bench-prompt bench-setfit bench-setfit-draws playground-weights records check-site env

book: env
	$(RUN) fewshot book --profile $(PROFILE) $(if $(filter-out 0,$(FRESH)),--fresh)

serve: _build/html/index.html env
	$(RUN) python -m http.server $(PORT) --bind 127.0.0.1 --directory _build/html

_build/html/index.html:
	@echo "There is no built site yet; run make book, or make book PROFILE=full" >&2; exit 2

test: env
	$(MAKE) --jobs 2 lint test-library

lint: env test-scripts
	$(RUN) ruff check .
	$(RUN) ruff format --check .
	$(RUN) mypy

test-library: env
	$(RUN) $(PYTEST) $(if $(filter-out 0,$(SLOW)),,-m "not slow")

test-scripts: env
	$(RUN) biome ci --error-on-warnings --config-path tests/scripts/lint.json book fewshot_lib tests
	$(RUN) tsc --project tests/scripts
	$(RUN) node --test $(wildcard tests/scripts/*.test.mjs)

# The tests again, on PyPI's packages at both ends of the ranges in pyproject.toml.
test-versions: test-lowest test-newest
test-lowest: VERSION = 3.12
test-lowest: RESOLUTION = lowest-direct
test-newest: VERSION = 3.13
test-newest: RESOLUTION = highest
test-lowest test-newest: test-%: env
	rm -rf .venv-$*
	"$(CONDA)" create --yes --quiet --prefix "$(CURDIR)/.venv-$*" --override-channels --channel conda-forge python=$(VERSION)
	$(RUN) uv pip install --quiet --python .venv-$*/bin/python --resolution $(RESOLUTION) --editable ".[cluster]" --group test
	ln -s "$(PREFIX)"/lib/python3.12/site-packages/en_core_web_lg .venv-$*/lib/python$(VERSION)/site-packages/
	PATH="$(CURDIR)/.venv-$*/bin:$(PREFIX)/bin:$$PATH" NLTK_DATA="$(PREFIX)/lib/nltk_data" PYTHONNOUSERSITE=1 $(PYTEST)

BROWSER_PYTHON = $(RUN) NLTK_DATA="$(PREFIX)/lib/nltk_data" .venv-browser/bin/python

check-site: _build/html/index.html .venv-browser/.ready
	$(BROWSER_PYTHON) -m pytest $(wildcard tests/browser/*_checks.py)

pdf: _build/html/index.html .venv-browser/.ready
	$(BROWSER_PYTHON) -m fewshot_lib.site.pdf _build/html

records: env
	$(RUN) python -m fewshot_lib.studies.edition $(PARTS)

playground-weights: env
	$(RUN) python -m fewshot_lib.site.playground.training

BENCH = NLTK_DATA="$(PREFIX)/lib/nltk_data" .venv-benchmarks/bin/python
RECORDING = $(if $(filter-out 0,$(RECORD)),--record)

bench: .venv-benchmarks/.ready
	$(BENCH) tests/benchmarks/speed.py $(RECORDING)

bench-setfit: .venv-benchmarks/.ready
	$(BENCH) tests/benchmarks/versus_setfit.py $(RECORDING)

bench-setfit-draws: .venv-benchmarks/.ready
	$(BENCH) tests/benchmarks/setfit_draws.py $(RECORDING)

bench-draws: env
	$(RUN) python tests/benchmarks/draws.py $(RECORDING)

bench-export: env
	$(RUN) python tests/benchmarks/exports.py $(RECORDING)

bench-prompt: env
	$(RUN) python tests/benchmarks/prompt_cache.py $(RECORDING)

bench-book: env
	$(RUN) python tests/benchmarks/book_build.py $(RECORDING)

bench-classifier: env
	$(RUN) python tests/benchmarks/own_labels.py $(RECORDING)

bench-playground: _build/html/index.html .venv-browser/.ready
	PYTHONPATH=tests $(BROWSER_PYTHON) tests/benchmarks/playground.py $(RECORDING)

env: .conda/.project

.conda/.packages: $(ENVIRONMENT)
	@test -n "$(CONDA)" || { echo "Install micromamba, mamba or conda first: https://conda-forge.org/download/" >&2; exit 2; }
	rm -rf "$(PREFIX)"
	"$(CONDA)" env create --yes --quiet --prefix "$(PREFIX)" --file $(ENVIRONMENT)
	touch $@

.conda/.project: .conda/.packages pyproject.toml
	$(RUN) python -m pip install --quiet --no-deps --no-build-isolation --editable .
	touch $@

# The benchmarks' peers and the browser each get an environment of their own, on top of the project's.
.venv-%/.ready: .conda/.project tests/%/requirements.txt
	$(RUN) python -m venv --clear --system-site-packages $(@D)
	$(@D)/bin/python -m pip install --quiet --requirement tests/$*/requirements.txt
	touch $@
