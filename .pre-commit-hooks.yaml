- id: recordsmith-validate
  name: validate record definitions
  description: Check the definitions that [tool.recordsmith] lists.
  entry: recordsmith validate
  language: python
  files: (?i)(\.xml|(^|/)pyproject\.toml)$
  pass_filenames: false

- id: recordsmith-generate
  name: generate record parsers
  description: Bring the modules that [tool.recordsmith] lists up to date, and fail if any was not.
  entry: recordsmith generate --fail-on-change
  language: python
  files: (?i)(\.xml|\.py|(^|/)pyproject\.toml)$
  pass_filenames: false

- id: recordsmith-check
  name: check that record parsers are up to date
  description: Fail if a module that [tool.recordsmith] lists is stale. Writes nothing.
  entry: recordsmith generate --check
  language: python
  files: (?i)(\.xml|\.py|(^|/)pyproject\.toml)$
  pass_filenames: false
