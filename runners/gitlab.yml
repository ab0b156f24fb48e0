# Gates a rack of GitLab runners, each tagged with its driver and with vkvet installed. Include this file, and set
# SERVER and a masked VKVET_TOKEN to use a server. The variables mean what the inputs in action.yml do.
# The job sets none but DRIVER itself, since its own would win over those of the file that includes it.
vkvet:
  parallel:
    matrix:
      - DRIVER: [radv, anv, nvidia]
  tags: [$DRIVER]
  timeout: 1h
  script:
    - |
      set -f
      mkdir -p vkvet-reports
      "${VKVET:-vkvet}" ci --risky --expect-driver "$DRIVER" --suite "${SUITE:-standard}" \
        ${SERVER:+--to "$SERVER" --baseline server} \
        ${LISTS:+--fails "$LISTS-fails.txt" --flakes "$LISTS-flakes.txt" --skips "$LISTS-skips.txt"} \
        --junit vkvet-reports/junit.xml --markdown vkvet-reports/summary.md --html vkvet-reports/report.html \
        --output vkvet-reports/runs.json $ARGUMENTS
  artifacts:
    when: always
    paths: [vkvet-reports/]
    reports:
      junit: vkvet-reports/junit.xml
