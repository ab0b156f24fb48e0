# shellcheck shell=bash
# The fault layer makes lavapipe pose as the guide's two versions.

export SMALL_SUITE='--case canary --case barrier/lanes=128 --case promise/of=mapping'

# as_version MAJOR MINOR PATCH FAULT
as_version() { use_driver "{\"identity\": {\"version\": $(($1 << 22 | $2 << 12 | $3)), \"info\": \"Mesa $1.$2.$3\"}, $4}"; }
misaligned='"broken_promise": "mapping"'

as_version 25 0 5 "$misaligned"
expect 'vkvet ci' 1 'Baseline: none' 'New failures: 1' 'Fits the rule lavapipe-map-alignment' 'Gate: failed'
expect 'vkvet ci' 0 'Gate: passed'

as_version 26 0 3 '"faults": [{"at": "vkCmdDispatch", "do": "abort"}]'
expect 'vkvet ci' 1 'This device is broken' 'more like it' 'Fits the rule lavapipe-compiler-abort'
[[ -s junit.xml && -s report.html ]] || fail "the reports were not written"
expect 'vkvet diff' 1 'Broken: '
expect 'vkvet repro' 0 'canary@portable' 'signal 6'
mkdir build && cp "$VK_DRIVER_FILES" build/icd.json
expect 'vkvet ci --bisect' 1 'Gate: failed'

as_version 25 0 5 "$misaligned"
expect 'vkvet token create' 0 'vkvet_'
VKVET_TOKEN=$(printed | grep '^vkvet_')
start_server
VKVET_TOKEN=$VKVET_TOKEN VKVET_HOME=$PWD/runner expect 'vkvet ci' 0
