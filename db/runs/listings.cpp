#include "db/runs/listings.hpp"

#include <algorithm>

#include "base/core/strings.hpp"

namespace vkvet {

std::vector<ListedBuild> list_build_rows(Connection& db) {
  std::vector<ListedBuild> builds;
  for (Query rows = db.query("SELECT row, line FROM builds CROSS JOIN devices ON row = builds.device "
                             "ORDER BY min(name) OVER (PARTITION BY line), line, version_order DESC, arrival DESC");
       rows.next();) {
    builds.push_back({.row = rows.integer(0), .lineage = rows.text(1)});
  }
  return builds;
}

std::map<std::string, CaseVariants> list_cases(Connection& db, std::span<const Build> builds) {
  struct Times {
    std::vector<std::int64_t> builds;
    double longest_us = 0;
  };
  std::map<std::int64_t, Times> tests;
  for (const Build& build : builds) {
    for (Query rows =
             db.query("SELECT test, median_us FROM standing_results CROSS JOIN results USING (run, test, position) "
                      "WHERE device = ? AND outcome != 'unsupported'",
                      {build.row});
         rows.next();) {
      Times& times = tests[rows.integer(0)];
      if (!rows.is_null(1)) {
        times.builds.push_back(build.row);
      }
      times.longest_us = std::max(times.longest_us, rows.real(1).value_or(0));
    }
  }
  std::map<std::string, CaseVariants> cases;
  for (const auto& [test, times] : tests) {
    Query row = db.query("SELECT name FROM tests WHERE row = ?", {test});
    row.next();
    const ResultId id = ResultId::parse(row.blob(0));
    CaseVariants& listed = cases[std::string(id.case_id)];
    listed.variants.emplace_back(id.variant.value_or(""));
    listed.timed_on.insert(times.builds.begin(), times.builds.end());
    listed.longest_us = std::max(listed.longest_us, times.longest_us);
  }
  return cases;
}

std::map<std::string, OutcomeCounts> count_engine_results(Connection& db, std::int64_t device_row) {
  std::map<std::string, OutcomeCounts> engines;
  // None of our own ids has a colon.
  for (Query rows = db.query("SELECT name, outcome FROM standing_results s CROSS JOIN tests t ON t.row = s.test "
                             "CROSS JOIN results USING (run, test, position) WHERE device = ? AND instr(name, ':')",
                             {device_row});
       rows.next();) {
    const auto outcome = static_cast<Outcome>(std::ranges::find(kOutcomeNames, rows.blob(1)) - kOutcomeNames.begin());
    OutcomeCounts& counts = engines[std::string(text_before(rows.blob(0), ':'))];
    counts.passed += outcome == Outcome::kPass ? 1 : 0;
    counts.failed += is_failure(outcome) ? 1 : 0;
  }
  return engines;
}

}  // namespace vkvet
