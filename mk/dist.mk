# Archives and npm tarballs. The version is the one in internal/buildinfo.
# PLATFORMS narrows the build, as in PLATFORMS="linux/amd64 darwin/arm64".
PLATFORMS ?=
DIST ?= dist

.PHONY: dist test-install

dist: build-ts
	go run ./internal/tools/dist -out "$(DIST)" -platforms "$(PLATFORMS)"

test-install: build-ts
	go test -tags install -count=1 -timeout 20m -v ./test/install
