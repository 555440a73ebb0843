# Targets that need more than Go are in mk/, each with its own set-up.
GOLANGCI_LINT_VERSION := v2.15.0
GOLANGCI_LINT ?= .tools/golangci-lint-$(GOLANGCI_LINT_VERSION)/golangci-lint

# On Linux the race detector needs a C compiler; the tests run without one too.
RACE := $(if $(filter darwin 1,$(shell go env GOOS CGO_ENABLED)),-race)

.PHONY: build test lint cross

build:
	CGO_ENABLED=0 go build -o bin/runtime-host ./cmd/runtime-host

test:
	go test $(RACE) ./...

lint: $(GOLANGCI_LINT)
	go vet ./...
	$(GOLANGCI_LINT) run

cross:
	CGO_ENABLED=0 GOOS=darwin GOARCH=arm64 go vet ./...

$(GOLANGCI_LINT):
	GOBIN=$(abspath $(@D)) go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(GOLANGCI_LINT_VERSION)

include $(wildcard mk/*.mk)
