version: "2"
linters:
  default: standard
  enable: [bodyclose, copyloopvar, errorlint, funlen, gocognit, gocritic, gocyclo, intrange, lll, misspell, nilerr,
    nolintlint, revive, unconvert, unparam, usestdlibvars]
  settings:
    funlen: {lines: 70, statements: 50}
    gocognit: {min-complexity: 20}
    gocyclo: {min-complexity: 20}
    lll: {line-length: 120, tab-width: 4}
    misspell:
      ignore-rules: [cancelled, cancelling, rela]
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/stackloom]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
