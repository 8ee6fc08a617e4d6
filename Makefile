PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin

demo: $(VENV)/base
	@echo "Compiling the kernels, which takes a while only the first time."
	$(BIN)/python -c 'from edge_color.runtime.warmup import warm_up; warm_up()'
	@# Reading BGR as RGB spoils the footage as a mislabelled camera would.
	$(BIN)/edge-color stream --demo --order rgb --output demo-swapped.mp4 --no-window --overwrite
	$(BIN)/edge-color stream demo-swapped.mp4 --filter red --median 5 --paint overlay \
		--output demo.mp4 --no-window --overwrite

test: $(VENV)/tested
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo
	NUMBA_ENABLE_CUDASIM=1 $(BIN)/pytest -q -m cuda tests/kernels/test_cuda.py
	OMP_NUM_THREADS=1 $(BIN)/pytest -q -n auto --maxprocesses 4

gpu: $(VENV)/tested
	$(BIN)/edge-color doctor
	$(BIN)/pytest -q -m "gpu or cuda"
	$(BIN)/python benchmarks/gpu.py

aarch64: $(BIN)/python
	sh tests/aarch64.sh $(BIN)/python .tools/aarch64

bindings: $(BIN)/python
	sh tests/tensorrt_bindings.sh $(BIN)/python .tools

# A Jetson keeps JetPack's own OpenCV, TensorRT and NumPy.
ifneq ($(wildcard /etc/nv_tegra_release),)
VENV_FLAGS = --system-site-packages
endif

$(BIN)/python:
	$(PYTHON) -m venv $(VENV_FLAGS) $(VENV)

$(VENV)/base: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install -q -e .
	touch $@

$(VENV)/tested: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install -q -e '.[test]'
	touch $@

.PHONY: demo test gpu aarch64 bindings
