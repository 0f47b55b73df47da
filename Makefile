BIN := .venv/bin
# More workers than cores, since most tests wait on a page's timers.
PYTEST := $(BIN)/pytest -n 5 --dist loadgroup

.PHONY: demo test test-apps prove fuzz bench lint environment browser testing

demo: browser
	@$(BIN)/byrote demo

test: lint browser testing
	$(PYTEST)

test-apps: browser
	$(PYTEST) -m real_app

prove: browser testing
	@tools/control prove

fuzz: browser testing
	BYROTE_FUZZ_EXAMPLES=100 $(PYTEST) -rP tests/features/test_schema.py

bench: browser testing
	@$(BIN)/python -m benchmarks.speed $(PARTS)

lint: environment
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

environment:
	@tools/setup.sh environment

browser: environment
	@tools/setup.sh browser

# Without it, the tests that need it are skipped.
testing:
	-@tools/setup.sh testing
