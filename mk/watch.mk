# The terminal UI's picture, from a real run in a pseudo-terminal, and its figures.
.PHONY: picture-watch bench-watch

picture-watch:
	go test -count=1 -run '^TestPicture$$' ./internal/front/watch -args -picture '$(CURDIR)/docs/images/watch.svg'

bench-watch:
	go test -run '^$$' -bench . -benchtime 200x ./internal/front/watch
