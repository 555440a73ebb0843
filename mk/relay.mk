# runtime-host-relay. Its tests on loopback are part of `make test`.
.PHONY: build-relay example-machines test-partitions

build-relay:
	CGO_ENABLED=0 go build -o bin/runtime-host-relay ./cmd/runtime-host-relay

example-machines: build build-relay
	@PATH="$(abspath bin):$$PATH" examples/machines/run.sh

# A job across three network namespaces, under cuts and kills. Needs Linux and root. SEED repeats a run's choice of faults.
test-partitions:
	@$(call apt-install,ip,iproute2)
	go test -count=1 -tags partitions -timeout 20m -v -run Partitions ./test/relay $(if $(SEED),-seed $(SEED))
