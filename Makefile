# `make test` and `make demo` set up all they need. They use a sourced ROS, else ROS as wheels.

SHELL := /bin/bash
VENV ?= $(CURDIR)/.venv
WHEELS ?= jazzy
# Without EXTRAS it installs the extra `tools`. A robot needs only `make install EXTRAS=models`.
INSTALLED := $(VENV)/.installed$(EXTRAS:%=-%)
PIP := $(VENV)/bin/pip install --quiet --constraint requirements/constraints.txt
SITE = $$($(VENV)/bin/python -c 'import sysconfig; print(sysconfig.get_path("purelib"))')
APT := chromium libegl1 libgl1-mesa-dri postgresql sweethome3d-furniture wordnet-base
# The tests start a PostgreSQL server of their own, so installing it must make and start none.
NO_CLUSTER := /etc/postgresql-common/createcluster.d/tagmem.conf
AS_ROOT := $(if $(filter 0,$(shell id -u)),,sudo)
APT_INSTALL = dpkg -s $(1) >/dev/null 2>&1 || \
	{ $(AS_ROOT) apt-get update -qq && $(AS_ROOT) env DEBIAN_FRONTEND=noninteractive apt-get install -qq $(1); }
BUILD := colcon --log-base $(VENV)/log build --build-base $(VENV)/build --install-base $(VENV) --merge-install
LOGGED := > $(VENV)/build.log 2>&1 || { tail -n 60 $(VENV)/build.log; exit 1; }
RUN := source $(VENV)/local_setup.bash &&

export PATH := $(VENV)/bin:$(PATH)
export ROS_AUTOMATIC_DISCOVERY_RANGE := LOCALHOST

.PHONY: build install gpu test lint demo reference smolvlm clean

install: $(INSTALLED)

build: $(VENV)/.built

# The two wheels share their files, so removing one takes the other's too.
gpu: $(INSTALLED)
	$(PIP) --editable '.[gpu]'
	$(VENV)/bin/pip uninstall --quiet --yes onnxruntime onnxruntime-gpu
	$(PIP) --no-deps onnxruntime-gpu

# Many tests wait for another process, so three workers keep two cores busy. Idle BLAS threads would spin.
ONE_THREAD := OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 OPENCV_FOR_THREADS_NUM=1
test: lint $(VENV)/.built $(VENV)/.apt
	tagmem models
	python -m compileall -q tagmem_ros tagmem_cli bag_tools
	$(RUN) $(ONE_THREAD) pytest --numprocesses 3 --dist loadfile --no-loadscope-reorder

lint: $(VENV)/.dev
	ruff check .
	ruff format --check .
	mypy

# Without WordNet or the models, the demo still answers from actions.
demo: $(VENV)/.built
	-$(call APT_INSTALL,wordnet-base)
	-tagmem models
	$(RUN) python examples/demo.py

# What the original models give in PyTorch, for test/models/test_reference.py.
reference: $(INSTALLED)
	$(PIP) --editable '.[reference]'
	python test/make_reference.py

# A real vision-language model through the node. It needs llama.cpp's server, and downloads 2 GB.
LLAMA_SERVER ?= llama-server
smolvlm: $(VENV)/.dev $(VENV)/.built $(VENV)/smolvlm/model.gguf
	$(RUN) SMOLVLM=$(VENV)/smolvlm LLAMA_SERVER=$(LLAMA_SERVER) pytest -s test/smolvlm/check_real_model.py

$(VENV)/smolvlm/model.gguf: | $(INSTALLED)
	@command -v $(LLAMA_SERVER) || { echo "Install llama.cpp (conda-forge has it), or set LLAMA_SERVER"; exit 1; }
	$(PIP) --editable '.[smolvlm]'
	python test/smolvlm/to_gguf.py $(@D)

clean:
	rm -rf $(VENV) *.egg-info

$(VENV)/bin/pip:
	python3 -m venv $(if $(ROS_DISTRO),--system-site-packages) $(VENV)
	touch $(VENV)/COLCON_IGNORE

# Ubuntu 22.04's pip 22.0 would build with the system's setuptools, which cannot read pyproject.toml.
$(INSTALLED): pyproject.toml | $(VENV)/bin/pip
	$(PIP) 'pip>=23.1'
	$(PIP) --editable '.[$(or $(EXTRAS),tools)]'
	$(VENV)/bin/python -m compileall -q tagmem_ros tagmem_cli bag_tools
	touch $@

$(VENV)/.dev: $(INSTALLED)
	$(PIP) --editable '.[dev,tools,houses,cluster,emem,fleet,trees]'
	touch $@

$(VENV)/.apt: Makefile | $(VENV)/bin/pip
	dpkg -s postgresql >/dev/null 2>&1 || \
		echo 'create_main_cluster = false' | $(AS_ROOT) install -D -m 644 /dev/stdin $(NO_CLUSTER)
	trap '[ ! -e $(NO_CLUSTER) ] || $(AS_ROOT) rm $(NO_CLUSTER)' EXIT; $(call APT_INSTALL,$(APT))
	touch $@

ifndef ROS_DISTRO
export AMENT_PREFIX_PATH := $(VENV)
export CMAKE_PREFIX_PATH := $(VENV)
$(VENV)/.built: $(VENV)/.wheels
endif

# The wheels name their build machine's include folders, and lack some message packages.
STAND_INS := test/ros/bond test/ros/tf2_msgs test/ros/vision_msgs
$(VENV)/.wheels: requirements/ros-$(WHEELS).txt $(wildcard $(STAND_INS:=/msg/*)) | $(VENV)/bin/pip
	$(PIP) --requirement $<
	sed -i -E 's|"/opt/python/[^"]*"|""|g' $(VENV)/share/*/cmake/export_*__rosidl_generator_pyExport.cmake
	$(BUILD) --paths $(STAND_INS) $(LOGGED)
	touch $@

# The package is built into the venv, behind the checkout, so that edits count at once.
$(VENV)/.built: CMakeLists.txt package.xml $(wildcard msg/* srv/* action/* scripts/* launch/*.py config/*) | $(INSTALLED)
	$(BUILD) --paths . --cmake-args -DTAGMEM_PYTHON=$(VENV)/bin/python $(LOGGED)
	cd $(SITE) && rm -rf bag_tools tagmem_cli tagmem_ros/__init__.py tagmem_ros-*.egg-info
	cd $(SITE)/tagmem_ros && find . -mindepth 1 -maxdepth 1 ! -name msg ! -name srv ! -name action ! -name '*.so' -exec rm -rf {} +
	touch $@
