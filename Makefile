# The entry points for building, testing and measuring Penstock. Each installs what it lacks.

SANITIZE ?= address,undefined
PREFIX ?= /usr/local
FUZZ_SECONDS ?= 600

comma := ,
VENV := .venv/bin
NODE_TOOLS := web/node_modules/.bin
SERVERS := build/kafka/fetched build/hive/fetched
WEB_FILES := web/src web/*.js
CXX_FILES = $(shell find src tests bench -name '*.cpp' -o -name '*.hpp')
SANITIZE_BUILD = build-sanitize$(if $(filter thread,$(SANITIZE)),-thread)

# $(call configure,FOLDER,OPTIONS). Once a folder is configured, Ninja reruns CMake whenever that is needed.
configure = $(if $(RDKAFKA),,test -f $(1)/build.ninja ||) cmake -S . -B $(1) -G Ninja $(2) \
  $(if $(RDKAFKA),-DPENSTOCK_RDKAFKA="$(RDKAFKA)")

# $(call run_tests,FOLDER,PYTEST_OPTIONS,ENVIRONMENT). Runs both suites even if the first fails.
define run_tests
rm -rf $(1)/reports
$(3) $(1)/unit_tests --gtest_brief=1 --gtest_output=xml:$(1)/reports/unit.xml; unit=$$?; \
  $(3) PENSTOCK_BIN="$(CURDIR)/$(1)/penstock" $(VENV)/pytest --junitxml=$(1)/reports/pytest.xml $(2) && exit $$unit
endef

.PHONY: all demo test test-full sanitize lint format docs bench clean configure-tests build-tests node-tools
.PHONY: needs-build needs-demo needs-test needs-test-full needs-lint needs-bench
.PHONY: install uninstall package needs-package
# Ninja and clang-tidy use every core already, and apt cannot run twice at once.
.NOTPARALLEL:

all: needs-build
	@$(call configure,build,-DCMAKE_BUILD_TYPE=Release)
	@cmake --build build --target penstock

# A shell leaves the tilde of PREFIX=~/.local to us, unless it is bash.
install: all
	@DESTDIR="$(DESTDIR)" cmake --install build --strip --prefix "$(patsubst ~/%,$(HOME)/%,$(PREFIX))"

uninstall:
	sed 's|^|$(DESTDIR)|' build/install_manifest.txt | xargs --delimiter='\n' rm -f

package: all needs-package
	@packaging/debian/build.sh build

demo: all needs-demo
	@scripts/demo.sh build/penstock

test: build-tests $(SERVERS)
	$(call run_tests,build,-m 'not full')

test-full: build-tests $(SERVERS) needs-test-full needs-lint build/spark/fetched build/bench/debezium/ToFile.class
	$(call run_tests,build,,PENSTOCK_FULL=1)
	@scripts/tidy.sh build $(filter src/%.cpp,$(CXX_FILES))
	$(MAKE) sanitize SANITIZE=address,undefined
	$(MAKE) sanitize SANITIZE=thread

.PHONY: soak
soak: build-tests build/kafka/fetched
	PENSTOCK_SOAK_MINUTES=$(or $(MINUTES),30) $(VENV)/pytest tests/e2e/test_faults.py -k soak

sanitize: export UBSAN_OPTIONS = halt_on_error=1:print_stacktrace=1:exitcode=66
sanitize: export ASAN_OPTIONS = exitcode=66
sanitize: export TSAN_OPTIONS = halt_on_error=1:exitcode=66
sanitize: export PENSTOCK_SANITIZE = $(SANITIZE)
sanitize: needs-test $(SERVERS)
	cmake -S . -B $(SANITIZE_BUILD) -G Ninja --log-level=WARNING -DCMAKE_BUILD_TYPE=RelWithDebInfo \
	  -DPENSTOCK_TESTS=ON -DPENSTOCK_SANITIZE=$(SANITIZE)
	cmake --build $(SANITIZE_BUILD) --target penstock unit_tests stand_in_odbc fault_injector
	$(call run_tests,$(SANITIZE_BUILD),-m 'not full')

.PHONY: fuzz needs-fuzz
fuzz: needs-fuzz
	@test -f build-fuzz/build.ninja || cmake -S tests/fuzz -B build-fuzz -G Ninja -DCMAKE_CXX_COMPILER=clang++-22
	@cmake --build build-fuzz
	@scripts/fuzz.sh build-fuzz $(FUZZ_SECONDS) $(subst $(comma), ,$(ONLY))

lint: needs-lint node-tools
	@clang-format-19 --dry-run --Werror $(CXX_FILES)
	$(VENV)/ruff check
	$(VENV)/ruff format --check
	$(VENV)/mypy
	$(NODE_TOOLS)/tsc --project web
	$(NODE_TOOLS)/eslint --config web/eslint.config.js $(WEB_FILES) src/processors/javascript/bridge
	$(NODE_TOOLS)/prettier --log-level warn --check $(WEB_FILES)
	$(VENV)/python scripts/check_layers.py src
	scripts/tidy.sh build

format: needs-lint node-tools
	@clang-format-19 -i $(CXX_FILES)
	$(VENV)/ruff check --select I --fix
	$(VENV)/ruff format
	$(NODE_TOOLS)/prettier --log-level warn --write $(WEB_FILES)

docs: all
	build/penstock plugins --markdown > build/plugins.md
	mv build/plugins.md docs/plugins.md
	build/penstock functions --markdown > build/functions.md
	mv build/functions.md docs/functions.md

bench: all needs-bench build/bench/json_floor build/bench/odbc_floor build/bench/measure build/bench/avro-tools.jar \
  build/bench/debezium/ToFile.class $(SERVERS)
	@$(VENV)/python -m bench $(subst $(comma), ,$(ONLY))

.PHONY: publish-bench
publish-bench: needs-bench
	@$(VENV)/python -m bench.publish

clean:
	rm -rf build build-fuzz build-sanitize build-sanitize-thread web/node_modules

configure-tests: needs-test
	@$(call configure,build,-DCMAKE_BUILD_TYPE=Release)
	@grep -q '^PENSTOCK_TESTS:.*=ON$$' build/CMakeCache.txt || cmake -S . -B build -DPENSTOCK_TESTS=ON

build-tests: configure-tests
	@cmake --build build --target penstock unit_tests stand_in_odbc fault_injector

node-tools: configure-tests
	@cmake --build build --target node_modules

$(SERVERS) build/spark/fetched: build/%/fetched: tests/%/pom.xml | needs-test
	rm -rf $(@D)
	mvn --quiet --batch-mode --file $< dependency:copy-dependencies -DoutputDirectory="$(CURDIR)/$(@D)"
	touch $@

build/bench/json_floor: LDLIBS = -lsimdjson
build/bench/odbc_floor: LDLIBS = -lodbc
build/bench/%: bench/%.cpp | needs-build
	@mkdir -p $(@D)
	g++ -std=c++20 -O2 -Wall -Wextra -o $@ $< $(LDLIBS)

build/bench/avro-tools.jar: | needs-bench
	mvn --quiet --batch-mode dependency:copy -Dartifact=org.apache.avro:avro-tools:1.12.0 -DoutputDirectory=$(@D) \
	  -Dmdep.stripVersion

build/bench/debezium/ToFile.class: bench/debezium/ToFile.java bench/debezium/pom.xml | needs-bench
	rm -rf $(@D)
	mvn --quiet --batch-mode --file bench/debezium dependency:copy-dependencies -DoutputDirectory="$(CURDIR)/$(@D)"
	javac -proc:none -classpath '$(@D)/*' -d $(@D) $<

needs-bench: needs-test
needs-build needs-demo needs-package needs-test needs-test-full needs-lint needs-bench needs-fuzz: needs-%:
	@scripts/install.sh $*
