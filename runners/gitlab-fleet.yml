# Gates what Mesa's GPU drivers compile, on any runner: it needs no GPU. Include this file, and set FLEET_IMAGE to a
# Debian image with vkvet installed. FLEET_ARGUMENTS has more options for vkvet-fleet: end them with
# "--program PROGRAM ARGUMENT..." to gate the pipelines of your own program.
vkvet-fleet:
  image: $FLEET_IMAGE
  parallel:
    matrix:
      - MESA: [trixie, trixie-backports, sid]
  timeout: 2h
  # The history is the baseline. It is kept after a failed job too, since that job's failures must stay.
  cache:
    key: vkvet-fleet-$MESA
    paths: [vkvet-fleet/$MESA/history/]
    when: always
  script:
    - apt-get update -qq && apt-get install -qq --yes --no-install-recommends gcc libc6-dev python3 xz-utils
    - set -f; vkvet-fleet --mesa "$MESA" $FLEET_ARGUMENTS
  artifacts:
    when: always
    paths: [vkvet-fleet/$MESA/]
    exclude: [vkvet-fleet/$MESA/history/**/*]
    reports:
      junit: vkvet-fleet/$MESA/**/junit.xml
