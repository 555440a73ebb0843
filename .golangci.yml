version: "2"

linters:
  default: standard
  enable: [depguard, errorlint, misspell, revive, unconvert]
  settings:
    misspell:
      ignore-rules: [cancelled, cancelling]
    # The import directions of docs/architecture.md.
    depguard:
      rules:
        leaves:
          list-mode: lax
          files: ["**/protocol/*.go", "**/transport/*.go", "**/rootauth/*.go", "!$test"]
          deny: [{pkg: github.com/runtimehost/runtime-host, desc: this package imports nothing of the project}]
        storage:
          list-mode: lax
          files: ["**/storage/*.go", "!$test"]
          allow: [github.com/runtimehost/runtime-host/internal/fsys]
          deny: [{pkg: github.com/runtimehost/runtime-host, desc: storage knows lines and files only}]
        client:
          list-mode: lax
          files: ["**/client/*.go", "!$test"]
          allow: [github.com/runtimehost/runtime-host/protocol, github.com/runtimehost/runtime-host/transport, github.com/runtimehost/runtime-host/rootauth]
          deny: [{pkg: github.com/runtimehost/runtime-host, desc: an app that imports the client must not get the host}]
        server:
          list-mode: lax
          files: ["**/server/*.go", "!$test"]
          allow: [github.com/runtimehost/runtime-host/protocol, github.com/runtimehost/runtime-host/transport]
          deny: [{pkg: github.com/runtimehost/runtime-host, desc: the server knows connections only}]
        session:
          list-mode: lax
          files: ["**/internal/host/session/*.go", "!$test"]
          allow: [github.com/runtimehost/runtime-host/protocol]
          deny:
            - {pkg: github.com/runtimehost/runtime-host, desc: the rules of a session depend on the protocol only}
            - {pkg: os, desc: the state machine does no I/O}
            - {pkg: math/rand, desc: ids come in as arguments}
            - {pkg: github.com/google/uuid, desc: ids come in as arguments}
        hub-state:
          list-mode: lax
          files: ["**/internal/host/hub/state/*.go", "!$test"]
          allow: [github.com/runtimehost/runtime-host/protocol]
          deny:
            - {pkg: github.com/runtimehost/runtime-host, desc: the hub's rules depend on the protocol only}
            - {pkg: os, desc: the state machine does no I/O}
        runner:
          list-mode: lax
          files: ["**/internal/host/runner/*.go", "!$test"]
          deny:
            - {pkg: github.com/runtimehost/runtime-host/internal/host/hub, desc: a session knows nothing of mail or tasks}
            - {pkg: github.com/runtimehost/runtime-host/internal/child/proc, desc: processes are behind the backend interface}
            - {pkg: github.com/runtimehost/runtime-host/internal/child/acp, desc: processes are behind the backend interface}
            - {pkg: github.com/runtimehost/runtime-host/server, desc: a session knows nothing of connections}
        watch:
          list-mode: lax
          files: ["**/internal/front/watch/*.go", "!$test"]
          allow: [github.com/runtimehost/runtime-host/client, github.com/runtimehost/runtime-host/protocol, github.com/runtimehost/runtime-host/internal/termtext]
          deny: [{pkg: github.com/runtimehost/runtime-host, desc: the terminal UI is built on the public client alone}]
  exclusions:
    presets: [std-error-handling]

formatters:
  enable: [gofmt]
