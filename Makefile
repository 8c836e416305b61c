PYTHON ?= python3
VENV := .venv
GAZEBO := .venv-gazebo
HARMONIC := .venv-harmonic
SYSTEM := .venv-system
BIN := $(VENV)/bin
# The pins need Python 3.11. On 3.10, pip takes the newest releases that fit.
PINS := $(shell $(PYTHON) -c 'import sys; print("-c constraints.txt" if sys.version_info >= (3, 11) else "")')
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check --no-compile $(PINS)
CONDA := micromamba create --yes --quiet --override-channels --channel conda-forge

# A sourced ROS installation would mix its libraries with those of the ROS wheels.
ifdef AMENT_PREFIX_PATH
unexport AMENT_PREFIX_PATH CMAKE_PREFIX_PATH LD_LIBRARY_PATH PYTHONPATH ROS_DISTRO
endif

# Each demo gets a folder of its own: out/demo, out/demo-2, ...
ifneq ($(origin OUT),command line)
OUT := $(shell out=out/demo n=1; while [ -e $$out ]; do n=$$((n + 1)); out=out/demo-$$n; done; echo $$out)
endif
override INPUT := $(value INPUT)
export INPUT OUT

.PHONY: help setup demo test lint test-gazebo test-harmonic test-install

help: ## List these targets
	@sed -n 's/^\([a-z-]*\):.*## /\1\t/p' Makefile | expand -t 15

setup: $(VENV)/.messages ## Build .venv with ROS 2, training and the development tools

demo: $(VENV)/.light ## Find the lanes of a rendered drive or, with INPUT=clip.mp4, of your own
ifeq ($(INPUT),)
	$(BIN)/laneway sim record road --out "$$OUT" --format video
	$(BIN)/laneway lanes "$$OUT/drive.mp4" --camera "$$OUT/camera.yaml" --out "$$OUT"
else
	$(BIN)/laneway lanes "$$INPUT" --out "$$OUT"
endif

test: setup ## Run the tests
	$(BIN)/pytest

lint: setup ## Check style, types and the direction of imports
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

test-gazebo: setup $(GAZEBO)/.installed ## Install Gazebo Jetty with micromamba, and drive in it headless
	LANEWAY_GAZEBO="$(CURDIR)/$(GAZEBO)" $(BIN)/pytest lane_tools/test/test_gazebo_loop.py

test-harmonic: setup $(HARMONIC)/.installed ## Drive the road and the airfield in Gazebo Harmonic, which is Jazzy's
	LANEWAY_GAZEBO="$(CURDIR)/$(HARMONIC)" $(BIN)/pytest lane_tools/test/test_gazebo_loop.py -k "lanes or taxiway"

test-install: setup $(SYSTEM)/.installed ## Install with pip and with colcon as the manual says, unpinned, on Python 3.12
	LANEWAY_SYSTEM_PYTHON="$(CURDIR)/$(SYSTEM)/bin/python3" $(BIN)/pytest lane_tools/test/test_installs.py

# Ubuntu 22.04's pip 22 cannot build Laneway.
$(BIN)/pip:
	$(PYTHON) -m venv $(VENV)
	@$(INSTALL) "pip>=23.2"

$(VENV)/.light: pyproject.toml constraints.txt | $(BIN)/pip
	@echo "Installing Laneway into $(VENV)"
	@$(INSTALL) --editable .
	@touch $@

$(VENV)/.full: pyproject.toml constraints.txt | $(BIN)/pip
	@echo "Installing Laneway with ROS 2 and torch into $(VENV) (about 7 GB)"
	@$(INSTALL) --editable '.[dev,ros,train]'
	@touch $@ $(VENV)/.light

$(VENV)/.messages: $(VENV)/.full $(shell find lane_msgs -type f)
	@if $(BIN)/python -c 'import rclpy' 2>/dev/null; then \
		echo "Building lane_msgs"; $(INSTALL) --no-deps --force-reinstall ./lane_msgs; \
	else echo "There are no ROS wheels for this machine: for the nodes, use colcon (docs/ros.md)"; fi
	@touch $@

$(GAZEBO)/.installed:
	$(CONDA) --prefix "$(CURDIR)/$(GAZEBO)" \
		python=3.11 gz-sim=10.1.0 gz-transport-python=15.0.2 gz-msgs-python=12.0.1
	@touch $@

# Our bridge steps it through the next release's Python bindings, which speak the same protocol.
$(HARMONIC)/.installed:
	$(CONDA) --prefix "$(CURDIR)/$(HARMONIC)" \
		python=3.11 gz-sim8=8.10.0 gz-transport14-python=14.1.0 gz-msgs11-python=11.1.0
	@touch $@

# What Ubuntu 24.04 has after `apt install ros-dev-tools`.
$(SYSTEM)/.installed:
	$(CONDA) --prefix "$(CURDIR)/$(SYSTEM)" python=3.12 pip
	$(SYSTEM)/bin/pip install --quiet --disable-pip-version-check colcon-common-extensions
	@touch $@
