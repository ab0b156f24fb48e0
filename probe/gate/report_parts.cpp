#include "probe/gate/report_parts.hpp"

#include <algorithm>

#include "base/text/text.hpp"
#include "probe/reports/summary.hpp"
#include "quirks/compare/comparison.hpp"
#include "quirks/model/setup.hpp"

namespace vkvet {

GateVerdict GateReport::verdict() const {
  GateVerdict worst = gates.empty() || !problem.empty() ? GateVerdict::kIncomplete : GateVerdict::kPassed;
  for (const Gate& gate : gates) {
    worst = std::max(worst, gate.verdict());
  }
  return worst;
}

std::vector<Section> sections_of(const Gate& gate, Standing last) {
  std::map<Standing, std::vector<const Judgement*>> by_standing;
  for (const Judgement& judged : gate.judgements) {
    by_standing[judged.standing].push_back(&judged);
  }
  std::vector<Section> sections;
  for (const auto& [standing, rows] : by_standing) {
    if (standing <= last) {
      std::vector<const Result*> results;
      std::ranges::transform(rows, std::back_inserter(results), [](const Judgement* row) { return &row->result; });
      sections.push_back({.title = formatted("{}: {}", name_of(standing).title, rows.size()),
                          .fails_gate = rows.front()->fails_gate,
                          .rows = rows,
                          .causes = gate.causes.group(results)});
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

Table statistics_table(const Gate& gate) {
  Table table{{"Result", "Figures", "Expected", "Now"}};
  for (const Change& change : gate.statistics) {
    table.push_back({change.subject, change.detail, change.before, change.after});
  }
  return table;
}

std::string statistics_title(const Gate& gate) {
  return formatted("Changed compiler statistics: {}", gate.statistics.size());
}

std::string with_symbol(GateVerdict verdict) {
  constexpr std::array<std::string_view, 3> kSymbols{"✓", "?", "✗"};  // In the order of GateVerdict.
  return concat(kSymbols.at(static_cast<std::size_t>(verdict)), " ", to_string(verdict));
}

std::string title_of(const Gate& gate) { return describe(gate.run.device, gate.run.setup); }

std::vector<std::string> facts_of(const Gate& gate) {
  std::vector<std::string> facts;
  if (gate.health.is_broken()) {
    facts.push_back(broken_device_warning(gate.health));
  }
  facts.push_back(formatted("Run {}: {}", gate.run.id, count_outcomes(gate.run.results)));
  if (gate.run.is_compile_only()) {
    facts.push_back("Compile only: " + gate.run.notes.at(kCompileOnlyNote));
  }
  if (const std::string spills = describe_spills(gate.run.results); !spills.empty()) {
    facts.push_back(spills);
  }
  facts.push_back("Baseline: " + gate.baseline);
  if (!gate.incomplete.empty()) {
    facts.push_back("Incomplete: " + gate.incomplete);
  }
  if (!gate.next_step.empty()) {
    facts.push_back(gate.next_step);
  }
  return facts;
}

}  // namespace vkvet
