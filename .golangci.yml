version: "2"
run:
  tests: true
  build-tags: [chaos, picture, man, guest]
linters:
  default: standard
  enable: [errorlint, exhaustive, misspell, nilerr, revive, unconvert, unparam]
  settings:
    exhaustive:
      default-signifies-exhaustive: true
    misspell:
      ignore-rules: [cancelled]
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
