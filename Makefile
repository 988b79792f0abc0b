PYTHON ?= python3
DATA ?= ../shared/data
BIOID ?= $(DATA)/bioid
LABELLED ?= labelled
BIN := .venv/bin
INSTALLED := .venv/.installed
PEERS := .venv-peers
# 32-true is the faster on a CPU without bfloat16.
PRECISION ?= bf16-mixed
FIT := $(BIN)/facepyramid train threads=1
TRAIN := $(FIT) data.root=$(DATA) trainer.precision=$(PRECISION)
WEIGHTS := src/facepyramid/weights
PARTS := $(addprefix default_,proposer screen likelihood eyes)
# run-NAME trains the experiment NAME.
BEHNKE := run-behnke run-behnke_translated run-behnke_moving
BEYOND := $(addprefix run-behnke_,shifted augmented augmented_moving large large_moving)
BEYOND += $(addprefix run-behnke_,short no_feedback no_lateral unsigned adam literal)
COLOUR := run-behnke_cuhk run-behnke_colour

.PHONY: demo test lint wheel accuracy benchmark command-speed training-speed fine-tune labels model optimisers restore behnke behnke-beyond park

demo: $(INSTALLED)  ## detect and track, into demo-output/
	$(BIN)/facepyramid detect src/facepyramid/data/portraits/*.jpg -o demo-output/
	$(BIN)/python experiments/demo_clip.py demo-output/crossing.mp4
	$(BIN)/facepyramid track demo-output/crossing.mp4 -o demo-output/tracked.mp4 \
		--json demo-output/tracked.jsonl
	@echo "Open the pictures and tracked.mp4 in demo-output/"

test: $(INSTALLED)  ## one thread each, or the workers fight over the cores
	OMP_NUM_THREADS=1 FACEPYRAMID_DATA=$(DATA) $(BIN)/pytest -n auto --maxprocesses 4

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

wheel: $(INSTALLED)  ## build the wheel, and try it as a new user would
	.ci/wheel

accuracy: $(INSTALLED)  ## the accuracy tables of docs/benchmarks.md
	$(BIN)/python -m experiments.benchmarks.accuracy $(DATA) --test
	$(BIN)/python -m experiments.benchmarks.accuracy $(DATA)
	$(BIN)/python -m experiments.benchmarks.validation_clips $(DATA)

# POOL=folder has all of WIDER FACE, and Pointing'04. YUNET=file.onnx and SCRFD=file.onnx add those
# peers. OPTIONS goes to the scripts, as in `make benchmark-wider OPTIONS="--tuning --only ap"`.
BENCHMARKS := $(addprefix benchmark-,wider pictures heads video crowds)
OPTIONS ?= --figures docs/figures
.PHONY: $(BENCHMARKS)
benchmark: $(BENCHMARKS)  ## against the peers; each part keeps to one core, which taskset chooses
$(BENCHMARKS): $(PEERS)/.installed
	PYTHONPATH=src $(PEERS)/bin/python -m experiments.benchmarks.$(@:benchmark-%=%) $(DATA) \
		$(if $(POOL),--pool $(POOL)) $(if $(YUNET),--yunet $(YUNET)) \
		$(if $(SCRFD),--scrfd $(SCRFD)) $(OPTIONS)

command-speed: $(INSTALLED)  ## whole commands, beside what they cannot avoid
	$(BIN)/python -m experiments.benchmarks.command_speed $(DATA)

training-speed: $(INSTALLED)  ## examples a second for each recipe
	$(BIN)/python -m experiments.benchmarks.training_speed $(DATA) trainer.precision=$(PRECISION) threads=1

fine-tune: $(INSTALLED)  ## the example of docs/fine-tuning.md, into runs/negatives
	$(BIN)/python -m experiments.benchmarks.fine_tune $(DATA) trainer.precision=$(PRECISION) threads=1

labels: $(PEERS)/.installed  ## POOL=folder YUNET=file.onnx: label the pool, into LABELLED
	PYTHONPATH=src $(PEERS)/bin/python -m experiments.labelling.label \
		--pool $(POOL) --data $(DATA) --yunet $(YUNET) -o $(LABELLED)
	cp -R $(DATA)/backgrounds $(LABELLED)/

model: $(INSTALLED)  ## POOL=folder: train the default model on LABELLED, export it, fit its settings
	for run in scout $(PARTS); do \
		$(FIT) experiment=$$run data.root=$(LABELLED) trainer.precision=$(PRECISION) || exit; \
	done
	$(BIN)/facepyramid export $(addprefix runs/,$(PARTS)) --overwrite -o $(WEIGHTS)/default
	$(BIN)/python -m experiments.calibrate $(WEIGHTS)/default $(POOL)/wider
	$(BIN)/python -m experiments.fit_tracker $(WEIGHTS)/default $(DATA) $(POOL)/wider

COMPARED := --multirun experiment=proposer data=precise steps=1000 val_batches=30
optimisers: $(INSTALLED)  ## the table of docs/training.md: the proposer under Muon and Rprop
	$(TRAIN) $(COMPARED) name=compare-muon optimizer.lr=0.0015,0.006
	$(TRAIN) $(COMPARED) name=compare-rprop optimizer=rprop optimizer.lr=0.0006,0.0015

restore: $(INSTALLED)  ## the run, table and figure of docs/restore.md
	$(FIT) experiment=restore
	$(BIN)/python -m experiments.papers.restore

behnke: $(BEHNKE)  ## the paper's runs, and its figures; BIOID=folder or zip
	$(BIN)/python -m experiments.papers.behnke $(BIOID)

behnke-beyond: $(BEHNKE) $(BEYOND) $(COLOUR)  ## and its future work, the ablations and the model
	$(BIN)/facepyramid export runs/behnke_augmented_moving --overwrite -o $(WEIGHTS)/behnke
	$(BIN)/python -m experiments.papers.behnke $(BIOID)

.PHONY: $(BEHNKE) $(BEYOND) $(COLOUR)
run-behnke_translated: run-behnke
run-behnke_moving: run-behnke_translated
run-behnke_shifted: run-behnke_moving
run-behnke_augmented_moving: run-behnke_augmented
run-behnke_large_moving: run-behnke_large
$(BEHNKE) $(BEYOND): $(INSTALLED)
	$(FIT) experiment=$(@:run-%=%) data.root=$(BIOID) trainer.precision=$(PRECISION)
$(COLOUR): $(INSTALLED)
	$(FIT) experiment=$(@:run-%=%) data.root=$(DATA)/cuhk trainer.precision=$(PRECISION)

park: $(INSTALLED)  ## fit park, liu and verma, and make the tables and figures of docs/park.md
	$(FIT) experiment=park data.root=$(DATA)
	$(FIT) experiment=liu data.root=$(DATA)
	$(FIT) experiment=park_literal data.root=$(DATA)
	$(BIN)/facepyramid export runs/park --overwrite -o $(WEIGHTS)/park
	$(BIN)/facepyramid export runs/liu --overwrite -o $(WEIGHTS)/liu --method liu
	$(BIN)/facepyramid export runs/liu --overwrite -o $(WEIGHTS)/verma --method verma
	rm $(WEIGHTS)/verma/gaussians.safetensors  # It reads liu's, which are the same.
	$(BIN)/python -m experiments.papers.park_ascent $(DATA)
	$(BIN)/python -m experiments.papers.park_tracking $(DATA) --models liu verma park runs/park_literal

$(INSTALLED): pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install -e '.[dev]'
	touch $@

# MediaPipe pins old dependencies, so the peers get their own environment.
$(PEERS)/.installed: experiments/benchmarks/requirements.txt
	$(PYTHON) -m venv $(PEERS)
	$(PEERS)/bin/pip install -r $<
	touch $@
