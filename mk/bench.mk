# The benchmarks. ARGS='-only ack,drain' picks some. A peer that can't be installed is left out.
.PHONY: bench

PUEUE := $(abspath .tools/pueue)

bench: build build-relay
	@command -v tsp >/dev/null || { [ "$$(id -u)" = 0 ] && apt-get update && apt-get install -y task-spooler; } || true
	@$(call apt-install,tmux,tmux) || true
	@command -v pueued >/dev/null || [ -x $(PUEUE)/bin/pueued ] || \
		{ command -v micromamba >/dev/null && micromamba create -y -q -p $(PUEUE) -c conda-forge pueue=4.0.3; } || true
	@command -v npm >/dev/null && $(MAKE) --no-print-directory build-ts || true
	PATH="$$PATH:$(PUEUE)/bin" go run ./internal/tools/bench $(ARGS)
