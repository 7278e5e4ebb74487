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

# The parts of the test suite, for `make test PART=NAME`: the cases of each, by the markers in
# pyproject.toml, and the groups of scripts/setup that it needs beyond `build` and `test`.
PART = default
costly = (slow or agents or exhaustive)
downloads = browser cluster agents

cases.default = not guest and not $(costly)
cases.slow = slow and not (agents or exhaustive or guest)
needs.slow = browser cluster
cases.agents = agents and not (exhaustive or guest)
needs.agents = agents
cases.exhaustive = exhaustive and not guest
needs.exhaustive = $(downloads) extra-agents
cases.isolation = guest and not emulated and not $(costly)
needs.isolation = isolation
cases.isolation-slow = guest and not emulated and $(costly)
needs.isolation-slow = isolation $(needs.exhaustive)
cases.vm = emulated and not $(costly)
needs.vm = isolation
cases.vm-slow = emulated and $(costly)
needs.vm-slow = isolation $(needs.exhaustive)

# The two that .ci/run takes from all of those; see tests/support/ci_cases.py.
cases.ci-sanitized = ci_sanitized
needs.ci-sanitized = $(downloads)
cases.ci-plain = ci_plain
needs.ci-plain = isolation $(downloads)

cases = $(or $(cases.$(PART)),$(error There is no part "$(PART)"; CONTRIBUTING.md lists the parts))
sanitize = $(filter true,$(SANITIZE))
tested = $(if $(sanitize),$(SANITIZED),$(BUILD))
report = $(tested)/$(PART).xml
# Tests often wait, so two cores keep four workers going, except with an emulated VM.
WORKERS = $(if $(filter vm%,$(PART)),2,4)

export POSTERN_BUILD = $(BUILD)

all:
	$(call compile,$(BUILD))

sanitized units:
	$(call compile,$(SANITIZED),-Db_sanitize=address$(comma)undefined,$(filter units,$@))

comma := ,

test:
	@rm -f $(report)
	@scripts/setup build test $(needs.$(PART))
	@$(MAKE) $(if $(sanitize),sanitized,all units)
	@POSTERN_BUILD=$(tested) POSTERN_UNIT_BUILD=$(SANITIZED) $(PYTHON) -m pytest -q -n $(WORKERS) \
	    --junitxml=$(report) -m "$(cases)" $(TESTS); \
	    status=$$?; $(PYTHON) scripts/tally.py $(report) && exit $$status

test-sanitized:
	@$(MAKE) test SANITIZE=true

test-%:
	@$(MAKE) test PART=$*

# For the check that .ci/full leaves no case out.
print-cases:
	@echo "$(cases)"

lint lint-all:
	@scripts/setup build lint
	@$(MAKE) all
	@scripts/lint $(BUILD) $(if $(filter lint-all,$@),--all)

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

.PHONY: all sanitized units test test-sanitized print-cases lint lint-all demo bench install clean
.NOTPARALLEL:
