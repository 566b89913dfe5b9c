PYTHON ?= python3
BIN := .venv/bin
CLI := $(BIN)/syntactic-anomalies
PYTEST := $(BIN)/pytest --numprocesses 2 --dist loadfile
INSTALLED := .venv/.installed
OLD_DATASETS := .venv/datasets-3.6

CORPUS ?= nyu-mll/multi_nli
COLA ?= nyu-mll/glue:cola
WORD_PROBLEMS ?= deepmind/aqua_rat:raw
BLIMP ?= nyu-mll/blimp
CAUSALGYM ?= aryaman/causalgym
MINICONS := .venv/minicons
LOWEST := build/lowest
BENCH_PAIRS := build/benchmark_pairs
BENCH_DATA := build/benchmark_data

.PHONY: demo test test-all test-lowest lint bench bench-gpu reference results detector picture

demo: $(INSTALLED)
	$(CLI) setup --no-wordnet
	$(CLI) build --max-pairs 800
	$(CLI) probe --encoder distilbert/distilbert-base-uncased --encoder bow

# In tiny models, the threads of one test process would only wait on those of the other.
test: $(INSTALLED) $(OLD_DATASETS)
	$(CLI) setup
	$(CLI) setup --parser fr_core_news_md --no-wordnet
	OMP_NUM_THREADS=1 $(PYTEST) -m "not slow"

test-all: test
	$(CLI) setup --check-parser en_core_web_trf
	$(PYTEST) -m slow

# pip cannot ask for the lowest versions, and uv can. The test tools have no lowest version.
test-lowest: $(INSTALLED) $(OLD_DATASETS)
	$(BIN)/pip install --quiet uv
	$(BIN)/uv venv --quiet --clear --seed --python $(BIN)/python $(LOWEST)
	$(BIN)/uv pip install --quiet --python $(LOWEST) --resolution lowest-direct --only-binary :all: \
		--requirements pyproject.toml
	$(BIN)/uv pip install --quiet --python $(LOWEST) --editable . hypothesis nbclient playwright \
		pytest-xdist
	$(MAKE) test BIN=$(LOWEST)/bin

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Run it on an idle machine. CORPUS is a JSON Lines file or Hub dataset with MultiNLI's
# `premise` and `hypothesis`, BLIMP is BLiMP's files or Hub id, and SUITES is SyntaxGym's.
bench: $(INSTALLED) $(MINICONS)
	$(CLI) setup --no-wordnet
	$(CLI) build $(CORPUS) --column premise --max-pairs 2000 --split-sizes 70,10,20 --num-proc 2 \
		--out $(BENCH_DATA)
	$(BIN)/python benchmarks/encoding.py --data $(BENCH_DATA)
	$(BIN)/python benchmarks/linear_probes.py --data $(BENCH_DATA)
	$(BIN)/python benchmarks/probes.py --data $(BENCH_DATA)
	$(BIN)/python benchmarks/precision.py --data $(BENCH_DATA)
	$(CLI) build $(CORPUS) --column premise --max-pairs 400 --num-proc 2 --out $(BENCH_DATA)_small
	$(BIN)/python benchmarks/study.py --data $(BENCH_DATA)_small
	$(BIN)/python benchmarks/building.py --corpus $(CORPUS)
	$(BIN)/python benchmarks/large_corpus.py --corpus $(CORPUS)
	$(CLI) import-pairs $(BLIMP) --out $(BENCH_PAIRS)
	PYTHONPATH=$(MINICONS) $(BIN)/python benchmarks/log_probs.py --data $(BENCH_PAIRS)
	$(BIN)/python benchmarks/detector.py --data $(BENCH_PAIRS)
	$(BIN)/python benchmarks/narrow_body.py --data $(BENCH_PAIRS)
	$(if $(SUITES),$(BIN)/python benchmarks/word_surprisal.py --suites $(SUITES))
	$(BIN)/python benchmarks/swaps.py
	$(BIN)/python benchmarks/memory.py
	$(BIN)/python benchmarks/word_memory.py --corpus $(CORPUS)
	$(BIN)/python benchmarks/beyond_the_model.py
	$(BIN)/python studies/simulations.py

# Downloads nothing, and needs a CUDA GPU.
bench-gpu: $(INSTALLED)
	$(BIN)/python benchmarks/gpu.py

# Rewrites docs/reference.md from the commands' help.
reference: $(INSTALLED)
	$(BIN)/python docs/make_reference.py

# Rewrites docs/results/. See docs/results.md for the variables.
results: $(INSTALLED)
	$(CLI) setup
	rm -rf build/papers/data
	$(BIN)/python studies/papers.py $(RUNS) --corpus $(CORPUS) --cola $(COLA) \
		--word-problems $(WORD_PROBLEMS) $(if $(GLOVE),--glove $(GLOVE)) \
		$(if $(RELEASED_NUMERICAL),--released-numerical $(RELEASED_NUMERICAL)) \
		$(if $(BREAKING_NLI),--breaking-nli $(BREAKING_NLI)) \
		$(if $(AGREEMENT_ERRORS),--agreement-errors $(AGREEMENT_ERRORS)) \
		--blimp $(BLIMP) $(if $(ZORRO),--zorro $(ZORRO)) $(if $(TURBLIMP),--turblimp $(TURBLIMP)) \
		$(if $(EXPERIMENTS),--experiments $(EXPERIMENTS)) --causalgym $(CAUSALGYM) \
		$(if $(WEB_TEXT),--web-text $(WEB_TEXT)) $(if $(TREEBANKS),--treebanks $(TREEBANKS))

# Makes detectors/english anew. CORPUS is MultiNLI's Hub id, or its training split as JSON Lines.
detector: $(INSTALLED)
	$(CLI) setup --no-wordnet
	$(BIN)/python studies/make_detector.py --corpus $(CORPUS)

# Rewrites the README's picture of a report. It needs Chromium.
picture: $(INSTALLED)
	$(CLI) setup --no-wordnet
	$(CLI) build --max-pairs 800 --out build/picture/data
	$(CLI) probe --data build/picture/data --encoder distilbert/distilbert-base-uncased \
		--encoder bow --probe logreg --controls --out build/picture/results
	$(BIN)/python studies/picture.py build/picture/results/report.html docs/report.png

$(INSTALLED): pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed. Name one: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@

# The last release that runs loading scripts, kept beside the current one for the tests.
$(OLD_DATASETS): | $(INSTALLED)
	$(BIN)/pip install --quiet --no-deps --target $@ datasets==3.6.0

# Only a benchmark uses it.
$(MINICONS): | $(INSTALLED)
	$(BIN)/pip install --quiet --no-deps --target $@ minicons==0.3.39 wonderwords pillow
