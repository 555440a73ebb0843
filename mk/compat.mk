# Today's code against each release, which is built from git history into .tools. Needs Node 20 and npm.
# RUN picks tests, as in `make test-compat RUN=Schema`.
APIDIFF_VERSION := v0.0.0-20261211212107-2c960c75c82f
APIDIFF := .tools/apidiff-$(APIDIFF_VERSION)/apidiff

.PHONY: test-compat

test-compat: $(APIDIFF) check-generated build-ts
	APIDIFF=$(abspath $(APIDIFF)) go test -tags compat -count=1 -timeout 20m -run '$(RUN)' ./test/compat

$(APIDIFF):
	GOBIN=$(abspath $(@D)) go install golang.org/x/exp/cmd/apidiff@$(APIDIFF_VERSION)
