# The tests of `make test`, against a host that has the race detector too. Needs a C compiler on Linux.
# PKGS narrows them, as in PKGS=./test/core.
PKGS ?= ./...

# Runs `go test $(1)`. Reports go to files, since a detached or killed host or a keeper
# has no stderr or exit code that a test would see. A cached pass would leave no report.
race-test = reports=$$(mktemp -d) && trap 'rm -rf "$$reports"' EXIT && \
	{ RUNTIME_HOST_TEST_RACE=1 GORACE="log_path=$$reports/race atexit_sleep_ms=0" go test -race -count=1 -timeout 30m $(1); status=$$?; } && \
	if [ -n "$$(ls "$$reports")" ]; then tail -n +1 "$$reports"/*; echo 'FAIL: a process had a data race'; exit 1; fi && exit $$status

.PHONY: test-race test-memory

test-race:
	$(call race-test,$(PKGS))

# The one check of `make test` that test-race leaves out, since the detector's own memory would break the bound.
test-memory:
	go test -count=1 -run Crowd ./test/clients
