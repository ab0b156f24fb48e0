# Gates a rack of self-hosted runners, each labelled with its driver. Copy it, and add the triggers you want.
name: GPUs
on: workflow_dispatch
permissions:
  contents: read
jobs:
  probe:
    strategy:
      fail-fast: false
      matrix:
        driver: [radv, anv, nvidia]
    runs-on: [self-hosted, "${{ matrix.driver }}"]
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - uses: ./runners
        with:
          driver: ${{ matrix.driver }}
          server: ${{ vars.VKVET_SERVER }}
          token: ${{ secrets[format('VKVET_TOKEN_{0}', matrix.driver)] }}
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: vkvet-${{ matrix.driver }}
          path: vkvet-reports
