#include "workflows/doctor/engine_tests/report.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/text/table.hpp"
#include "base/text/text.hpp"
#include "quirks/compare/comparison.hpp"
#include "quirks/formats/run_json.hpp"
#include "quirks/model/driver.hpp"

namespace vkvet {
namespace {

constexpr std::size_t kMostShown = 3;

struct Counts {
  std::string operation;
  std::size_t passed = 0;
  std::size_t failed = 0;
  std::size_t unsupported = 0;
  std::size_t not_run = 0;

  void add(Outcome outcome) {
    if (is_failure(outcome)) {
      ++failed;
    } else if (outcome == Outcome::kPass) {
      ++passed;
    } else if (outcome == Outcome::kUnsupported) {
      ++unsupported;
    } else {
      ++not_run;
    }
  }
};

std::string counts_table(const Examination& examination) {
  std::vector<Counts> operations;
  for (const ExaminedCase& examined : examination.cases) {
    auto counts = std::ranges::find(operations, examined.result.family, &Counts::operation);
    if (counts == operations.end()) {
      counts = operations.insert(counts, {.operation = examined.result.family});
    }
    counts->add(examined.result.outcome);
  }
  Table table{{"operation", "passed", "failed", "unsupported", "not run", examination.header.suite + " has"}};
  for (const Counts& counts : operations) {
    table.push_back({counts.operation, std::to_string(counts.passed), std::to_string(counts.failed),
                     std::to_string(counts.unsupported), std::to_string(counts.not_run),
                     std::to_string(examination.engine_cases.at(counts.operation))});
  }
  return terminal_table(table, "  ");
}

std::string heading_of_failure(const ExaminedCase& failure) {
  if (failure.is_cured()) {
    return "Cured by " + join(failure.cure, " ");
  }
  return failure.no_cure ? concat("Not cured; ", describe(*failure.no_cure)) : "Not cured";
}

std::map<std::string, std::vector<std::string>> findings_by_heading(const Examination& examination) {
  std::map<std::string, std::vector<std::string>> findings;
  for (const ExaminedCase& examined : examination.cases) {
    const Result& result = examined.result;
    if (is_failure(result.outcome)) {
      const std::string line = formatted("{}: {}: {}", result.case_id, describe_outcome(result), result.detail);
      findings[heading_of_failure(examined)].push_back(line);
    } else if (result.outcome == Outcome::kSkipped || result.outcome == Outcome::kOutOfMemory) {
      findings["Not run; " + result.detail].push_back(result.case_id);
    }
    if (examined.with_all_cures) {
      const std::string line = concat(result.case_id, ": ", to_string(*examined.with_all_cures));
      findings["Failing with all the cures on"].push_back(line);
    }
  }
  return findings;
}

std::string findings_text(const Examination& examination) {
  std::string text;
  for (const auto& [heading, lines] : findings_by_heading(examination)) {
    text += formatted("\n{} ({}):\n", printable(heading), lines.size());
    for (std::size_t index = 0; index < std::min(lines.size(), kMostShown); ++index) {
      text += concat("  ", printable(lines[index]), "\n");
    }
    if (lines.size() > kMostShown) {
      text += formatted("  and {} more, which --json lists\n", lines.size() - kMostShown);
    }
  }
  return text;
}

std::string rules_text(const Examination& examination) {
  std::set<std::string> lines;
  for (const ExaminedCase& examined : examination.cases) {
    const Rule* rule = is_failure(examined.result.outcome) ? examination.causes.rule_for(examined.result) : nullptr;
    if (rule != nullptr) {
      lines.insert(printable(describe_fit(*rule)) + '\n');
    }
  }
  return join(lines, "");
}

std::string conclusion(const Examination& examination) {
  const Assignments cures = examination.all_cures();
  if (cures.empty()) {
    const bool any_failed = std::ranges::any_of(examination.cases, &ExaminedCase::needs_cure);
    return any_failed ? "No cure was found.\n" : "No case that ran failed.\n";
  }
  const std::string recheck = examination.recheck ? "; then " + examination.recheck->describe() : "";
  return formatted("Set {}{}.\nTo apply it: vkvet exec -- PROGRAM, or eval \"$(vkvet policy --format {}-env)\"\n",
                   printable(join(cures, " ")), recheck, examination.header.suite);
}

}  // namespace

std::string examination_text(const Examination& examination) {
  return formatted("{}, run {}\n{}{}\n{}{}", printable(describe(examination.header.device)), examination.header.id,
                   counts_table(examination), findings_text(examination), rules_text(examination),
                   conclusion(examination));
}

Json examinations_json(std::span<const Examination> examinations) {
  std::vector<Run> runs;
  std::ranges::transform(examinations, std::back_inserter(runs), to_run);
  Json document = runs_document(runs);
  for (std::size_t index = 0; index < runs.size(); ++index) {
    document["runs"][index]["cures"] = examinations[index].all_cures();
  }
  return document;
}

}  // namespace vkvet
