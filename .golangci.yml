version: "2"
run:
  timeout: 10m
  allow-parallel-runners: true
linters:
  default: standard
  enable: [depguard, errorlint, forbidigo, gocognit, misspell, nolintlint, revive, unconvert]
  settings:
    errcheck:
      exclude-functions:
        - fmt.Fprint
        - fmt.Fprintf
        - fmt.Fprintln
    gocognit:
      min-complexity: 30
    forbidigo:
      forbid:
        - pattern: ^(fmt\.Print(f|ln)?|os\.Exit|log\.(Fatal|Print).*)$
          msg: only cmd prints or exits
    # Each folder may import what docs/architecture.md gives it.
    depguard:
      rules:
        leaves:
          list-mode: lax
          files: ["${config-path}/internal/**"]
          allow: [github.com/perfrig/perfrig/internal]
          deny: &project
            - pkg: github.com/perfrig/perfrig
              desc: see the table of folders in docs/architecture.md
        recipes:
          list-mode: lax
          files: ["${config-path}/recipes/**"]
          allow: [github.com/perfrig/perfrig/internal, github.com/perfrig/perfrig/recipes]
          deny: *project
        capture:
          list-mode: lax
          files: ["${config-path}/capture/**"]
          allow: [github.com/perfrig/perfrig/internal, github.com/perfrig/perfrig/capture]
          deny: *project
        hostsetup:
          list-mode: lax
          files: ["${config-path}/hostsetup/**"]
          allow: [github.com/perfrig/perfrig/internal, github.com/perfrig/perfrig/hostsetup]
          deny: *project
        analyze:
          list-mode: lax
          files: ["${config-path}/analyze/**"]
          allow: [github.com/perfrig/perfrig/internal, github.com/perfrig/perfrig/analyze]
          deny: *project
        workloads:
          list-mode: lax
          files: ["${config-path}/workloads/**"]
          allow: [github.com/perfrig/perfrig/internal, github.com/perfrig/perfrig/workloads]
          deny: *project
        runner:
          list-mode: lax
          files: ["${config-path}/runner/**"]
          allow:
            - github.com/perfrig/perfrig/internal
            - github.com/perfrig/perfrig/runner
            - github.com/perfrig/perfrig/recipes
            - github.com/perfrig/perfrig/capture
            - github.com/perfrig/perfrig/hostsetup
          deny: *project
  exclusions:
    presets: [std-error-handling]
    rules:
      - path: ^cmd/|_test\.go$
        linters: [forbidigo]
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
