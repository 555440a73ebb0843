version: "2"

run:
  build-tags: [compat, install, partitions, realagents, ssh, syscalls, xterm]

linters:
  default: standard
  enable: [depguard, errorlint, misspell, revive, unconvert]
  settings:
    misspell:
      ignore-rules: [cancelled, cancelling]
    # The import directions of docs/architecture.md.
    depguard:
      rules:
        # Between the groups of internal/.
        offline:
          list-mode: lax
          files: ["**/internal/offline/**", "!$test"]
          deny:
            - {pkg: github.com/runtimehost/runtime-host/internal/front, desc: "imports run downwards: front, offline, host, child, journal"}
        host:
          list-mode: lax
          files: ["**/internal/host/**", "!$test"]
          deny:
            - {pkg: github.com/runtimehost/runtime-host/internal/front, desc: "imports run downwards: front, offline, host, child, journal"}
            - {pkg: github.com/runtimehost/runtime-host/internal/offline, desc: "imports run downwards: front, offline, host, child, journal"}
        child:
          list-mode: lax
          files: ["**/internal/child/**", "!$test"]
          deny:
            - {pkg: github.com/runtimehost/runtime-host/internal/front, desc: "imports run downwards: front, offline, host, child, journal"}
            - {pkg: github.com/runtimehost/runtime-host/internal/offline, desc: "imports run downwards: front, offline, host, child, journal"}
            - {pkg: github.com/runtimehost/runtime-host/internal/host, desc: "imports run downwards: front, offline, host, child, journal"}
            - {pkg: github.com/runtimehost/runtime-host/internal/journal, desc: "processes know nothing of ledgers"}
        journal:
          list-mode: lax
          files: ["**/internal/journal/**", "!$test"]
          deny:
            - {pkg: github.com/runtimehost/runtime-host/internal/front, desc: "imports run downwards: front, offline, host, child, journal"}
            - {pkg: github.com/runtimehost/runtime-host/internal/offline, desc: "imports run downwards: front, offline, host, child, journal"}
            - {pkg: github.com/runtimehost/runtime-host/internal/host, desc: "imports run downwards: front, offline, host, child, journal"}
            - {pkg: github.com/runtimehost/runtime-host/internal/child, desc: "imports run downwards: front, offline, host, child, journal"}
        product:
          list-mode: lax
          files: ["$all", "!**/internal/testkit/**", "!**/internal/tools/**", "!$test"]
          deny:
            - {pkg: github.com/runtimehost/runtime-host/internal/testkit, desc: "the test kit is for tests"}
            - {pkg: github.com/runtimehost/runtime-host/internal/tools, desc: "tools are programs of their own"}
        leaves:
          list-mode: lax
          files: ["**/transport/*.go", "**/rootauth/*.go", "**/internal/fsys/*.go", "**/internal/termtext/*.go", "**/internal/utf8cut/*.go", "**/internal/buildinfo/*.go", "**/internal/hosthistory/*.go", "**/internal/sockbuf/*.go", "**/internal/inherited/*.go", "!$test"]
          allow:
            - github.com/runtimehost/runtime-host/internal/hosthistory
            - github.com/runtimehost/runtime-host/internal/utf8cut
            - github.com/runtimehost/runtime-host/internal/sockbuf
          deny:
            - {pkg: github.com/runtimehost/runtime-host, desc: "this package is at the bottom"}
        toolcall:
          list-mode: lax
          files: ["**/internal/toolcall/*.go", "!$test"]
          allow:
            - github.com/runtimehost/runtime-host/protocol
            - github.com/runtimehost/runtime-host/internal/termtext
            - github.com/runtimehost/runtime-host/internal/utf8cut
          deny:
            - {pkg: github.com/runtimehost/runtime-host, desc: "fronts on the public client import this package"}
        # The public packages.
        protocol:
          list-mode: lax
          files: ["**/protocol/**", "!$test"]
          allow:
            - github.com/runtimehost/runtime-host/protocol
            - github.com/runtimehost/runtime-host/internal/jsontree
            - github.com/runtimehost/runtime-host/internal/utf8cut
          deny:
            - {pkg: github.com/runtimehost/runtime-host, desc: "the vocabulary depends on nothing that uses it"}
        codec:
          list-mode: lax
          files: ["**/protocol/internal/codec/*.go", "!$test"]
          allow:
            - github.com/runtimehost/runtime-host/internal/utf8cut
          deny:
            - {pkg: github.com/runtimehost/runtime-host, desc: "the codec knows struct tags, and no type of the protocol"}
        storage:
          list-mode: lax
          files: ["**/storage/*.go", "!$test"]
          allow:
            - github.com/runtimehost/runtime-host/internal/fsys
          deny:
            - {pkg: github.com/runtimehost/runtime-host, desc: "storage knows lines and files only"}
        client:
          list-mode: lax
          files: ["**/client/*.go", "**/internal/hold/*.go", "!$test"]
          allow:
            - github.com/runtimehost/runtime-host/protocol
            - github.com/runtimehost/runtime-host/transport
            - github.com/runtimehost/runtime-host/rootauth
            - github.com/runtimehost/runtime-host/internal/hold
          deny:
            - {pkg: github.com/runtimehost/runtime-host, desc: "an app that imports the client must not get the host"}
        server:
          list-mode: lax
          files: ["**/server/*.go", "!$test"]
          allow:
            - github.com/runtimehost/runtime-host/protocol
            - github.com/runtimehost/runtime-host/transport
            - github.com/runtimehost/runtime-host/internal/slots
            - github.com/runtimehost/runtime-host/internal/sockbuf
          deny:
            - {pkg: github.com/runtimehost/runtime-host, desc: "the server knows connections only"}
        # Inside the groups.
        state-machines:
          list-mode: lax
          files: ["**/internal/host/session/*.go", "**/internal/host/hub/state/*.go", "!$test"]
          allow:
            - github.com/runtimehost/runtime-host/protocol
            - github.com/runtimehost/runtime-host/internal/recurrence
            - github.com/runtimehost/runtime-host/internal/utf8cut
          deny:
            - {pkg: github.com/runtimehost/runtime-host, desc: "rules depend on the protocol only"}
            - {pkg: os, desc: a state machine does no I/O}
            - {pkg: math/rand, desc: ids come in as arguments}
            - {pkg: github.com/google/uuid, desc: ids come in as arguments}
        runner:
          list-mode: lax
          files: ["**/internal/host/runner/*.go", "!$test"]
          allow:
            - github.com/runtimehost/runtime-host/protocol
            - github.com/runtimehost/runtime-host/storage
            - github.com/runtimehost/runtime-host/internal/host/session
            - github.com/runtimehost/runtime-host/internal/child/backend
            - github.com/runtimehost/runtime-host/internal/ancestry
            - github.com/runtimehost/runtime-host/internal/shortage
            - github.com/runtimehost/runtime-host/internal/journal
            - github.com/runtimehost/runtime-host/internal/fsys
            - github.com/runtimehost/runtime-host/internal/utf8cut
          deny:
            - {pkg: github.com/runtimehost/runtime-host, desc: "a session knows nothing of connections, mail or real processes"}
        command-groups:
          list-mode: lax
          files: ["**/internal/front/cli/*cmd/*.go", "**/internal/front/cli/internal/**"]
          allow:
            - github.com/runtimehost/runtime-host/internal/front/cli/internal
          deny:
            - {pkg: github.com/runtimehost/runtime-host/internal/front/cli, desc: "only package cli imports a group of commands; what two groups share goes in cli/internal"}
        on-the-client:
          list-mode: lax
          files: ["**/internal/front/watch/**", "**/internal/front/mcpserver/**", "**/internal/front/acpserver/**", "**/internal/front/relay/**", "!$test"]
          allow:
            - github.com/runtimehost/runtime-host/client
            - github.com/runtimehost/runtime-host/protocol
            - github.com/runtimehost/runtime-host/internal/front/watch
            - github.com/runtimehost/runtime-host/internal/front/mcpserver
            - github.com/runtimehost/runtime-host/internal/front/acpserver
            - github.com/runtimehost/runtime-host/internal/front/relay
            - github.com/runtimehost/runtime-host/rootauth
            - github.com/runtimehost/runtime-host/internal/toolcall
            - github.com/runtimehost/runtime-host/internal/formtext
            - github.com/runtimehost/runtime-host/internal/turntext
            - github.com/runtimehost/runtime-host/internal/termtext
            - github.com/runtimehost/runtime-host/internal/utf8cut
            - github.com/runtimehost/runtime-host/internal/buildinfo
          deny:
            - {pkg: github.com/runtimehost/runtime-host, desc: "this front is built on the public client alone"}
  exclusions:
    presets: [std-error-handling]

formatters:
  enable: [gofmt]
