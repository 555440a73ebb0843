#!/bin/sh
# Runs a job on three "machines", which here are three roots in a temporary directory.
# Needs runtime-host and runtime-host-relay on PATH; `make example-machines` sees to that.
set -eu
dir=$(mktemp -d)
cd "$dir"
relays=
clean_up() {
	# shellcheck disable=SC2086 # a list of ids
	kill $relays 2>/dev/null || true
	wait
	for machine in laptop box2 box3; do runtime-host shutdown --root "$dir/$machine" >/dev/null 2>&1 || true; done
	rm -rf "$dir"
}
trap clean_up EXIT
trap 'exit 130' INT TERM

# Waits until a command succeeds, or shows what the relays have said.
await() {
	for _ in $(seq 600); do
		"$@" >/dev/null 2>&1 && return
		sleep 0.1
	done
	cat ./*.log >&2
	exit 1
}

runtime-host-relay credentials keys laptop box2 box3

# The coordinator's relay embeds the server, on a free port.
runtime-host-relay run keys/laptop.pem --root laptop --listen 127.0.0.1:0 --store store --use box2,box3 >laptop.log 2>&1 &
relays=$!
await grep 'listening on' laptop.log
server=$(sed -n 's/^listening on //p' laptop.log)

for box in box2 box3; do
	MACHINE=$box runtime-host session create builder --root $box --on-failure continue >/dev/null
	runtime-host-relay run keys/$box.pem --root $box --join "$server" --offer builder --trust laptop >$box.log 2>&1 &
	relays="$relays $!"
	await runtime-host session show $box/builder --root laptop
done

# From here on, nothing differs from a job with local workers.
export RUNTIME_HOST_ROOT="$dir/laptop"
runtime-host session create me --backend external >/dev/null
runtime-host job create --id demo --as me >/dev/null
# shellcheck disable=SC2016 # the worker's shell expands these
{
	runtime-host task create demo 'echo "built on $MACHINE"' --id build --title Build
	runtime-host task create demo 'echo "linted on $MACHINE"' --id lint --title Lint
	runtime-host task create demo 'echo "shipped from $MACHINE"' --id ship --title Ship --depends-on build,lint
	runtime-host job update demo --worker box2/builder --worker box3/builder
	runtime-host job wait demo --timeout 1m
} >/dev/null
runtime-host job show demo
