# The page of `ledger report`, in headless Chromium. Needs Node 20 and npm.
# SHOTS=DIR keeps the tests' screenshots; CHROMIUM=PATH picks the browser.
.PHONY: test-report report-picture report-tools

report-tools: test/report/node_modules/.package-lock.json
	@[ -n "$$CHROMIUM" ] || command -v chromium >/dev/null || [ "$$(id -u)" != 0 ] || { apt-get update -q && apt-get install -qy chromium; }

test-report: report-tools
	node --test --test-reporter spec test/report/report.test.js

report-picture: report-tools
	node test/report/picture.js docs/images/report.png
