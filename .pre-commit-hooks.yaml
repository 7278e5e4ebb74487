# Both use the postern on the PATH. The stages have their old names, which Debian 12's
# pre-commit needs.
- id: postern-gate
  name: postern gate
  description: Refuses a push whose commits hold a secret or change a protected file.
  language: script
  entry: packaging/gate/pre-commit
  stages: [push]
  always_run: true
  pass_filenames: false
- id: postern-scan
  name: postern scan
  description: Refuses a commit whose files hold a secret.
  language: system
  entry: postern scan --
  stages: [commit]
