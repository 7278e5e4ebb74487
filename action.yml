name: Postern gate
description: Refuses commits that hold a secret or change a protected file.

inputs:
  base:
    description: The trusted commit. Outside a pull request it must be given.
    default: ${{ github.event.pull_request.base.sha }}
  head:
    description: The commit to judge.
    default: ${{ github.event.pull_request.head.sha || github.sha }}
  sarif:
    description: A file for the report as SARIF, in place of the words in the log.
    default: ""

runs:
  using: composite
  steps:
    # The inputs go through the environment, so that no shell reads them as code.
    - shell: bash
      run: '"$GITHUB_ACTION_PATH/packaging/gate/github-action"'
      env:
        GATE_BASE: ${{ inputs.base }}
        GATE_HEAD: ${{ inputs.head }}
        GATE_SARIF: ${{ inputs.sarif }}
