# A thin front for Meson. CONTRIBUTING.md describes the targets.

BUILD ?= build
SANITIZED ?= $(BUILD)-asan
PREFIX ?= /usr/local
# The distribution's own, which has the python3-* packages.
PYTHON ?= /usr/bin/python3

MAKEFLAGS += --no-print-directory

# $(call compile,DIRECTORY,MESON OPTIONS,TARGET)
define compile
	@command -v meson >/dev/null || { \
	    echo "Meson is missing. To install all that the build needs: scripts/setup build" >&2; \
	    exit 1; }
	@test -f $1/build.ninja || meson setup $1 $2 || { \
	    echo "To install all that the build needs: scripts/setup build" >&2; exit 1; }
	@$(if $(WERROR),meson configure $1 -Dwerror=$(WERROR) >/dev/null)
	@ninja -C $1 $3
endef

# $(call pytest,REPORT,ARGUMENTS)
define pytest
	@rm -f $1
	@POSTERN_UNIT_BUILD=$(SANITIZED) $(PYTHON) -m pytest -q -n 2 --junitxml=$1 $2; \
	    status=$$?; $(PYTHON) scripts/tally.py $1 && exit $$status
endef

export POSTERN_BUILD = $(BUILD)

all:
	$(call compile,$(BUILD))

sanitized units:
	$(call compile,$(SANITIZED),-Db_sanitize=address$(comma)undefined,$(filter units,$@))

comma := ,

test:
	@scripts/setup build test
	@$(MAKE) all units
	$(call pytest,$(BUILD)/tests.xml,$(TESTS))

test-sanitized: export POSTERN_BUILD = $(SANITIZED)
test-sanitized:
	@scripts/setup build test
	@$(MAKE) sanitized
	$(call pytest,$(SANITIZED)/tests.xml,$(or $(TESTS),tests/e2e))

test-agents:
	@scripts/setup build test agents
	@$(MAKE) all
	$(call pytest,$(BUILD)/agents.xml,-m "agents and not guest" $(or $(TESTS),tests/e2e))

test-slow:
	@scripts/setup build test browser cluster
	@$(MAKE) all
	$(call pytest,$(BUILD)/slow.xml,-m "slow and not agents and not guest" $(or $(TESTS),tests/e2e))

test-isolation: PART = not emulated
test-vm: PART = emulated
test-isolation test-vm:
	@scripts/setup build test isolation
	@$(MAKE) all
	$(call pytest,$(BUILD)/isolation.xml,-m "guest and not agents and not slow and $(PART)" $(or $(TESTS),tests/e2e))

lint:
	@scripts/setup build lint
	@$(MAKE) all
	@scripts/lint $(BUILD)

demo:
	@scripts/setup build demo
	@$(MAKE) all
	@PYTHONPATH=tests $(PYTHON) -m demo

bench:
	@scripts/setup build bench isolation
	@$(MAKE) all
	@PYTHONPATH=tests $(PYTHON) -m bench $(ONLY)

install: all
	@meson configure $(BUILD) --prefix=$(PREFIX) >/dev/null
	@meson install -C $(BUILD)

.PHONY: deb
deb:
	@scripts/setup build deb
	@$(MAKE) all
	@scripts/deb $(BUILD) $(BUILD)

clean:
	rm -rf $(BUILD) $(SANITIZED)

.PHONY: all sanitized units test test-agents test-slow test-isolation test-vm test-sanitized lint demo bench install clean
.NOTPARALLEL:
