version: "2"

run:
  timeout: 10m

linters:
  default: standard
  enable:
    - bidichk
    - bodyclose
    - copyloopvar
    - durationcheck
    - errname
    - errorlint
    - exhaustive
    - gocheckcompilerdirectives
    - gocognit
    - gocritic
    - gosec
    - intrange
    - makezero
    - misspell
    - modernize
    - nilerr
    - nilnesserr
    - noctx
    - nolintlint
    - nosprintfhostport
    - predeclared
    - revive
    - sloglint
    - thelper
    - unconvert
    - unparam
    - usestdlibvars
    - usetesting
    - wastedassign
  settings:
    errcheck:
      exclude-functions:
        - (*github.com/jackc/pgx/v5.Conn).Close
    exhaustive:
      default-signifies-exhaustive: true
    gocognit:
      min-complexity: 25
    gosec:
      excludes:
        - G104 # errcheck does this
        - G304 # a command-line tool opens the files that it is told to
    nolintlint:
      require-explanation: true
      require-specific: true
    thelper:
      tb:
        name: false
  exclusions:
    generated: strict
    presets:
      - std-error-handling
    rules:
      - path: _test\.go
        linters: [gosec]

formatters:
  enable:
    - gofmt
    - goimports
  settings:
    goimports:
      local-prefixes: [agentboard]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
