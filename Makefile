# make            the libraries, headers and tool, in build/stage
# make demo       every job on simulated input, with its report
# make test       the tests; installs the packages that they need
# make test-all   those, and the slow ones: protocol servers, Spark and other platforms
# make install    PREFIX=/usr/local, DESTDIR=
# make dist       that tree as a tarball in build/dist, for glibc 2.17 and later; installs what it needs
# make dist-all   that, and those for Arm, musl and Windows; needs micromamba
# make wheel      the Python package in build/dist, for glibc 2.17 and later
#
# CONTRIBUTING.md has the rest: lint, header, abi, bench, cross, fuzz, soak, limits.
# QUICK=1 takes the shared library from the tool's build, without LTO, and makes no static one.

PREFIX ?= /usr/local
CARGO ?= cargo
CARGO_TARGET_DIR ?= target
VERSION := $(shell sed -n 's/^version = "\(.*\)"/\1/p' Cargo.toml)
HOST = $(shell rustc --print host-tuple)
STAGE := $(CURDIR)/build/stage
DIST := build/dist
PLATFORMS ?= host aarch64 armv7 musl win64 win32
JOBS ?= fhmm monitor iforest profile diagnosis codec
TOOL_PROFILE = $(if $(QUICK),release,dist)
BUILD_TOOL = $(CARGO) build --locked --profile $(TOOL_PROFILE) $(if $(QUICK),,-p gridlens-cli)
TOOL = $(CARGO_TARGET_DIR)/$(TOOL_PROFILE)/gridlens

COMPILE_C = mkdir -p $(@D) && $(CC) -std=c99 -O2 -g -Wall -Wextra -Wpedantic -Werror $(CFLAGS) -Iinclude \
	$(filter %.c,$^) -o $@
BUILD_C = $(COMPILE_C) -L"$(STAGE)/lib" -Wl,-rpath,"$(STAGE)/lib" -lgridlens -lm -pthread

# Cargo counts its own jobs, and would only complain of a job server that it cannot reach.
unexport MAKEFLAGS MFLAGS

.PHONY: stage header abi runtime install dist dist-all wheel demo bench cross fuzz lint

stage:
ifndef QUICK
	$(CARGO) rustc --locked --profile dist -p gridlens-c --crate-type cdylib,staticlib
endif
	$(BUILD_TOOL)
	@packaging/stage.sh $(VERSION) $(if $(QUICK),$(dir $(TOOL)),$(CARGO_TARGET_DIR)/dist) $(TOOL) "$(STAGE)"

# What ships is linked against the oldest glibc that it supports, and so is what the tests run.
ifneq ($(filter dist% wheel cross $(if $(QUICK),,test% soak limits),$(MAKECMDGOALS)),)
export GRIDLENS_LINK_FLAGS := $(CURDIR)/build/runtime/$(HOST)/flags
stage test-rust: runtime
endif

runtime:
	@packaging/runtime.sh $(HOST)

header:
	GRIDLENS_WRITE_HEADER=1 $(CARGO) test -p gridlens --test header
	python3 -B scripts/reference.py

# The header is judged as it lies in the tree, so this builds nothing.
abi:
	@python3 scripts/abi.py include/gridlens.h tests/golden/abi/*.h

# Old files are unlinked and not overwritten, as a running program may have the library mapped.
# pkg-config does not follow a link to its own file, so the installed one names PREFIX too, as a second place to look.
install: stage
	mkdir -p "$(DESTDIR)$(PREFIX)"
	cp -RP --remove-destination "$(STAGE)"/* "$(DESTDIR)$(PREFIX)/"
	sed -i -e '/^Cflags:/s|$$| -I"$(PREFIX)/include"|' -e '/^Libs:/s| -l| -L"$(PREFIX)/lib"&|' \
		"$(DESTDIR)$(PREFIX)/lib/pkgconfig/gridlens.pc"

dist: stage
	packaging/pack.sh $(VERSION) $(HOST) "$(STAGE)" $(DIST)

dist-all: dist
	packaging/cross.sh $(VERSION) $(DIST) $(filter-out host,$(PLATFORMS))

wheel: stage
	packaging/wheel.sh "$(STAGE)" $(DIST)

build/sample: stage
	@rm -rf $@ && build/stage/bin/gridlens sample $@ >/dev/null

build/examples/c/%: examples/c/%.c stage
	@$(BUILD_C)

# Without LTO the tool is a little slower, and is built minutes sooner.
demo: TOOL_PROFILE = release
demo: build/sample $(JOBS:%=build/examples/c/%)
	@for job in $(JOBS); do printf '\n== examples/c/%s.c\n' $$job; build/examples/c/$$job build/sample || exit; done
	@examples/reports.sh build/stage/bin/gridlens build/sample build/reports

PYTHON ?= build/bench-venv/bin/python

build/bench-venv/bin/python: benches/requirements.txt
	scripts/need.sh ffmpeg g++ golang-go pkg-config
	python3 -m venv build/bench-venv
	build/bench-venv/bin/pip install --quiet -r $<
	touch -h $@

bench: stage $(PYTHON)
	$(PYTHON) benches/run.py $(BENCH)

cross: dist-all build/sample
	tests/platforms/run.sh $(VERSION) $(DIST) $(PLATFORMS)

fuzz:
	scripts/fuzz.sh 600 $(TARGETS)

lint: test-packages
	scripts/lint.sh

include tests/tests.mk
