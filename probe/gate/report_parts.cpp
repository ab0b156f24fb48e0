#include "probe/gate/report_parts.hpp"

#include <algorithm>

#include "base/text/text.hpp"
#include "probe/reports/summary.hpp"
#include "quirks/compare/comparison.hpp"
#include "quirks/model/setup.hpp"

namespace vkvet {

std::string_view GateReport::verdict() const {
  const auto any_is = [&](std::string_view verdict) { return std::ranges::count(gates, verdict, &Gate::verdict) > 0; };
  if (any_is("failed")) {
    return "failed";
  }
  return gates.empty() || !problem.empty() || any_is("incomplete") ? "incomplete" : "passed";
}

std::vector<Section> sections_of(const Gate& gate, Standing last) {
  std::map<Standing, std::vector<const Judgement*>> by_standing;
  for (const Judgement& judged : gate.judgements) {
    by_standing[judged.standing].push_back(&judged);
  }
  std::vector<Section> sections;
  for (const auto& [standing, rows] : by_standing) {
    if (standing <= last) {
      sections.push_back({formatted("{}: {}", kStandingNames.at(static_cast<std::size_t>(standing)).title, rows.size()),
                          rows.front()->fails_gate, rows});
    }
  }
  return sections;
}

std::vector<std::string> cells_of(const Judgement& judged) {
  const Result& result = judged.result;
  const auto time = result.median_us();
  return {result.id(), describe_outcome(result), judged.expected.empty() ? "-" : judged.expected,
          result.detail.empty() && time ? format_microseconds(*time) : result.detail};
}

std::string with_symbol(std::string_view verdict) {
  const std::string_view not_passed = verdict == "failed" ? "✗ " : "? ";
  return concat(verdict == "passed" ? "✓ " : not_passed, verdict);
}

std::string title_of(const Gate& gate) { return describe(gate.run.device, gate.run.setup); }

std::vector<std::string> facts_of(const Gate& gate) {
  std::vector<std::string> facts{formatted("Run {}: {}", gate.run.id, count_outcomes(gate.run.results)),
                                 "Baseline: " + gate.baseline};
  if (!gate.incomplete.empty()) {
    facts.push_back("Incomplete: " + gate.incomplete);
  }
  return facts;
}

}  // namespace vkvet
