PYTHON ?= python3
DATA ?= ../shared/data
BIN := .venv/bin
INSTALLED := .venv/.installed
PEERS := .venv-peers
TRAIN := $(BIN)/facepyramid train data.root=$(DATA) threads=1 trainer.precision=bf16-mixed

.PHONY: demo test lint accuracy benchmark model optimisers

demo: $(INSTALLED)  ## detect and track, into demo-output/
	$(BIN)/facepyramid detect src/facepyramid/data/portraits/*.jpg -o demo-output/
	$(BIN)/python experiments/demo_clip.py demo-output/crossing.mp4
	$(BIN)/facepyramid track demo-output/crossing.mp4 -o demo-output/tracked.mp4 \
		--json demo-output/tracked.jsonl
	@echo "Open the pictures and tracked.mp4 in demo-output/"

test: $(INSTALLED)
	FACEPYRAMID_DATA=$(DATA) $(BIN)/pytest

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

accuracy: $(INSTALLED)  ## the accuracy tables of docs/benchmarks.md
	$(BIN)/python experiments/accuracy.py $(DATA) --test
	$(BIN)/python experiments/accuracy.py $(DATA)
	$(BIN)/python experiments/validation_clips.py $(DATA)

benchmark: $(PEERS)/.installed  ## the speed table; YUNET=file.onnx adds YuNet
	PYTHONPATH=src $(PEERS)/bin/python experiments/speed.py $(DATA) $(if $(YUNET),--yunet $(YUNET))

model: $(INSTALLED)  ## train and export the default model
	$(TRAIN) experiment=proposer
	$(TRAIN) experiment=likelihood
	$(TRAIN) experiment=eyes
	$(BIN)/facepyramid export runs/proposer runs/likelihood runs/eyes -o src/facepyramid/weights/default

optimisers: $(INSTALLED)  ## the pyramid under each optimiser, for about the same time
	$(TRAIN) name=compare-rprop experiment=proposer_rprop
	$(TRAIN) name=compare-adam experiment=proposer optimizer=adam steps=8000
	$(TRAIN) name=compare-muon experiment=proposer steps=7000

$(INSTALLED): pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install -e '.[dev]'
	touch $@

# MediaPipe pins old dependencies, so the peers get their own environment.
$(PEERS)/.installed:
	$(PYTHON) -m venv $(PEERS)
	$(PEERS)/bin/pip install mediapipe==0.10.14 av onnxruntime pillow
	touch $@
