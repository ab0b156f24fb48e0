#!/usr/bin/env bash
# sanitize.sh REPORT_FOLDER COMMAND...: runs tests that were built with sanitizers. A report fails them even if it comes
# from a worker, whose crash a test may take for the driver's.
set -euo pipefail
here=$(dirname "$(readlink -f "$0")")
reports=$1
rm -rf "$reports"
mkdir -p "$reports"

# Injected crashes must end a worker by their own signal. A driver that stays loaded can be named in a suppression.
options=log_path=$reports/report:handle_segv=0:allocator_may_return_null=1:print_suppressions=0
export ASAN_OPTIONS=$options UBSAN_OPTIONS=$options:print_stacktrace=1 LSAN_OPTIONS=suppressions=$here/foreign_leaks.txt
export TSAN_OPTIONS=$options:suppressions=$here/foreign_races.txt VK_LOADER_DISABLE_DYNAMIC_LIBRARY_UNLOADING=1

status=0
"${@:2}" || status=$?
if grep --recursive --no-filename '' "$reports"; then
  echo "The sanitizers' reports are in $reports" >&2
  exit 1
fi
exit "$status"
