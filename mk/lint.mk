# The JavaScript outside the TypeScript client and the Electron app, which lint their own. Needs Node 20 and npm.
ESLINT := test/lint/node_modules/.bin/eslint --max-warnings 0 --config test/lint/eslint.config.js

.PHONY: lint-js lint-sh

# The report's scripts share one scope in its page, so they are read as one.
lint-js: test/lint/node_modules/.package-lock.json
	$(ESLINT) test examples/hello-ts
	cat internal/offline/report/page/*.js | $(ESLINT) --stdin --stdin-filename report-page.js

lint-sh:
	@$(call apt-install,shellcheck,shellcheck)
	shellcheck .ci/run examples/machines/run.sh testdata/script/gate
