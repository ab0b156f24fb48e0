# Gates what Mesa's GPU drivers compile, on hosted runners: it needs no GPU. Copy it, and add the triggers you want.
name: Fleet
on:
  workflow_dispatch:
    inputs:
      arguments:
        description: More options for vkvet-fleet, such as "-- --accept" or "--program PROGRAM ARGUMENT..."
        default: ""
permissions:
  contents: read
jobs:
  compile:
    strategy:
      fail-fast: false
      matrix:
        mesa: [trixie, trixie-backports, sid]
    runs-on: ubuntu-latest
    # A Debian image with vkvet installed.
    container: ${{ vars.VKVET_FLEET_IMAGE }}
    timeout-minutes: 120
    steps:
      # The history is the baseline. It is saved after a failed job too, since that job's failures must stay.
      - uses: actions/cache/restore@v4
        with:
          path: vkvet-fleet/${{ matrix.mesa }}/history
          key: vkvet-fleet/${{ matrix.mesa }}/${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: vkvet-fleet/${{ matrix.mesa }}/
      - run: apt-get update -qq && apt-get install -qq --yes --no-install-recommends gcc libc6-dev python3 xz-utils
      - name: Compile and compare
        shell: bash
        env:
          MESA: ${{ matrix.mesa }}
          ARGUMENTS: ${{ inputs.arguments }}
        run: |
          read -ra arguments <<<"$ARGUMENTS"
          vkvet-fleet --mesa "$MESA" "${arguments[@]}"
      - name: Show the summary
        if: always()
        run: cat "vkvet-fleet/${{ matrix.mesa }}/summary.md" >>"$GITHUB_STEP_SUMMARY"
      - uses: actions/cache/save@v4
        if: always()
        with:
          path: vkvet-fleet/${{ matrix.mesa }}/history
          key: vkvet-fleet/${{ matrix.mesa }}/${{ github.run_id }}-${{ github.run_attempt }}
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: vkvet-fleet-${{ matrix.mesa }}
          path: |
            vkvet-fleet/${{ matrix.mesa }}
            !vkvet-fleet/${{ matrix.mesa }}/history
