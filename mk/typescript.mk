# The TypeScript client and what is generated for it. Needs Node 20 and npm.
TS := clients/typescript

.PHONY: generate check-generated build-ts test-ts

generate:
	go run ./internal/tools/gentypes

check-generated:
	go run ./internal/tools/gentypes -check

%/node_modules/.package-lock.json: %/package-lock.json
	cd $* && npm ci --ignore-scripts
	@touch $@

build-ts: $(TS)/node_modules/.package-lock.json
	cd $(TS) && npm run --silent build
