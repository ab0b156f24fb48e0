name: vkvet
description: Probe this runner's GPU, and fail on what is new since the baseline
inputs:
  driver:
    description: The driver that this runner must have, such as radv, anv or nvidia
    required: true
  suite:
    description: quick, standard or full
    default: standard
  server:
    description: The URL of a vkvet server, which gives the baseline and gets the run
    default: ""
  token:
    description: This runner's token for that server
    default: ""
  lists:
    description: The PREFIX of PREFIX-fails.txt, PREFIX-flakes.txt and PREFIX-skips.txt, in deqp-runner's format
    default: ""
  arguments:
    description: More options for `vkvet ci`, split at spaces
    default: ""
  program:
    description: An installed vkvet. By default the action builds its own, which needs micromamba, mamba or conda
    default: ""
runs:
  using: composite
  steps:
    - name: Probe and compare
      shell: bash
      env:
        VKVET: ${{ inputs.program || format('{0}/../run', github.action_path) }}
        DRIVER: ${{ inputs.driver }}
        SUITE: ${{ inputs.suite }}
        SERVER: ${{ inputs.server }}
        VKVET_TOKEN: ${{ inputs.token }}
        LISTS: ${{ inputs.lists }}
        ARGUMENTS: ${{ inputs.arguments }}
      run: |
        set -f
        mkdir -p vkvet-reports
        "$VKVET" ci --risky --expect-driver "$DRIVER" --suite "$SUITE" \
          ${SERVER:+--to "$SERVER" --baseline server} \
          ${LISTS:+--fails "$LISTS-fails.txt" --flakes "$LISTS-flakes.txt" --skips "$LISTS-skips.txt"} \
          --junit vkvet-reports/junit.xml --markdown vkvet-reports/summary.md --html vkvet-reports/report.html \
          --output vkvet-reports/runs.json $ARGUMENTS
    - name: Show the summary
      if: always()
      shell: bash
      run: cat vkvet-reports/summary.md >>"$GITHUB_STEP_SUMMARY"
