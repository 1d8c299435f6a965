# make            the libraries, headers and tool, in build/stage
# make demo       every job on simulated input, with reports
# make test       all tests; installs the Debian packages that they need
# make install    PREFIX=/usr/local, DESTDIR=
# make dist       that tree as a tarball, with the licences of the linked crates
# make lint, bench, cross, fuzz, header: see CONTRIBUTING.md
#
# QUICK=1 builds the shared library with the tool, without LTO, and no static one.

PREFIX ?= /usr/local
CARGO ?= cargo
CARGO_TARGET_DIR ?= target
VERSION := $(shell sed -n 's/^version = "\(.*\)"/\1/p' Cargo.toml)
STAGE := $(CURDIR)/build/stage
JOBS ?= fhmm iforest profile diagnosis codec

WARNINGS := -Wall -Wextra -Wpedantic -Werror
LINK_GRIDLENS := -I"$(STAGE)/include" -L"$(STAGE)/lib" -Wl,-rpath,"$(STAGE)/lib" -lgridlens -lm -pthread
BUILD_C = mkdir -p $(@D) && $(CC) -std=c99 -O2 -g $(WARNINGS) $(CFLAGS) $(filter %.c,$^) -o $@ $(LINK_GRIDLENS)
LIBRARIES := $(CARGO_TARGET_DIR)/$(if $(QUICK),release,dist)

.PHONY: stage header install demo bench test-table test-conformance

stage:
	$(CARGO) build --locked --release
ifndef QUICK
	@# Cargo skips LTO when it also builds an rlib, so the C libraries are built on their own.
	$(CARGO) rustc --locked --profile dist --lib --no-default-features --crate-type cdylib,staticlib
endif
	@packaging/stage.sh $(VERSION) $(LIBRARIES) $(CARGO_TARGET_DIR)/release/gridlens "$(STAGE)"

header:
	GRIDLENS_WRITE_HEADER=1 $(CARGO) test --test header

build/sample: stage
	rm -rf $@
	build/stage/bin/gridlens sample $@

build/examples/c/%: examples/c/%.c stage
	$(BUILD_C)

demo: build/sample $(JOBS:%=build/examples/c/%)
	@for job in $(JOBS); do printf '\n== examples/c/%s.c\n' $$job; build/examples/c/$$job build/sample || exit; done

build/tests/table: tests/abi/table.c $(wildcard tests/abi/rows/*.c) stage
	$(BUILD_C)

build/tests/conformance: $(wildcard tests/conformance/*.c) stage
	$(BUILD_C)

test-table: build/tests/table
	$< include/gridlens.h $(GROUP)

test-conformance: build/tests/conformance
	$< tests/golden

PYTHON ?= build/bench-venv/bin/python

build/bench-venv/bin/python: benches/requirements.txt
	python3 -m venv build/bench-venv
	build/bench-venv/bin/pip install --quiet -r $<
	touch -h $@

bench: stage $(PYTHON)
	$(PYTHON) benches/run.py $(BENCH)
