#include "workflows/doctor/report.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/text/table.hpp"
#include "base/text/text.hpp"
#include "quirks/compare/comparison.hpp"
#include "quirks/formats/run_json.hpp"
#include "workflows/doctor/doctor.hpp"

namespace vkvet {
namespace {

constexpr std::size_t kMostShown = 3;

std::string value_of(const std::map<std::string, std::string>& map, const std::string& key) {
  const auto found = map.find(key);
  return found != map.end() ? found->second : "";
}

std::string counts_table(const Run& run) {
  // Passed, failed, unsupported, and the rest.
  std::vector<std::pair<std::string, std::array<std::size_t, 4>>> operations;
  for (const Result& result : run.results) {
    auto found = std::ranges::find(operations, result.family, [](const auto& entry) { return entry.first; });
    auto& counts =
        (found != operations.end() ? *found : operations.emplace_back(result.family, std::array<std::size_t, 4>{}))
            .second;
    if (is_failure(result.outcome)) {
      ++counts[1];
    } else if (result.outcome == Outcome::kPass) {
      ++counts[0];
    } else {
      ++counts[result.outcome == Outcome::kUnsupported ? 2 : 3];
    }
  }
  Table table{{"operation", "passed", "failed", "unsupported", "not run", "ggml has"}};
  for (const auto& [name, counts] : operations) {
    std::vector<std::string>& row = table.emplace_back(1, name);
    std::ranges::transform(counts, std::back_inserter(row), [](std::size_t count) { return std::to_string(count); });
    row.push_back(value_of(run.notes, kTotalNote + name));
  }
  return terminal_table(table, "  ");
}

// The headings that a result belongs under, each with its line there.
std::vector<std::pair<std::string, std::string>> findings_of(const Result& result) {
  std::vector<std::pair<std::string, std::string>> findings;
  const std::string cure = value_of(result.traits, kCureTrait);
  if (is_failure(result.outcome)) {
    const std::string why_not = value_of(result.traits, kNoCureTrait);
    findings.emplace_back(cure.empty() ? concat("Not cured", why_not.empty() ? "" : "; ", why_not) : "Cured by " + cure,
                          formatted("{}: {}: {}", result.case_id, describe_outcome(result), result.detail));
  } else if (result.outcome == Outcome::kSkipped || result.outcome == Outcome::kOutOfMemory) {
    findings.emplace_back("Not run; " + result.detail, result.case_id);
  }
  if (const std::string outcome = value_of(result.traits, kWithCuresTrait); !outcome.empty()) {
    findings.emplace_back("Failing with all the cures on", concat(result.case_id, ": ", outcome));
  }
  return findings;
}

std::string findings_text(const Run& run) {
  std::map<std::string, std::vector<std::string>> groups;
  for (const Result& result : run.results) {
    for (auto& [heading, line] : findings_of(result)) {
      groups[heading].push_back(std::move(line));
    }
  }
  std::string text;
  for (const auto& [heading, lines] : groups) {
    text += formatted("\n{} ({}):\n", printable(heading), lines.size());
    for (std::size_t index = 0; index < std::min(lines.size(), kMostShown); ++index) {
      text += concat("  ", printable(lines[index]), "\n");
    }
    text +=
        lines.size() > kMostShown ? formatted("  and {} more, which --json lists\n", lines.size() - kMostShown) : "";
  }
  return text;
}

std::string conclusion(const Run& run) {
  const std::vector<std::string> cures = cures_of(run);
  if (cures.empty()) {
    return std::ranges::any_of(run.results, is_failure, &Result::outcome) ? "No cure was found.\n"
                                                                          : "No case that ran failed.\n";
  }
  const std::string check = value_of(run.notes, kCheckNote);
  return formatted("Set {}{}{}.\nTo apply it: eval \"$(vkvet policy --format ggml-env)\"\n",
                   printable(join(cures, " ")), check.empty() ? "" : "; then ", check);
}

}  // namespace

std::string doctor_text(const Run& run) {
  return formatted("{}, run {}\n{}{}\n{}", printable(describe(run.device)), run.id, counts_table(run),
                   findings_text(run), conclusion(run));
}

Json doctor_json(std::span<const Run> runs) {
  Json document = runs_document(runs);
  for (std::size_t index = 0; index < runs.size(); ++index) {
    document["runs"][index]["cures"] = cures_of(runs[index]);
  }
  return document;
}

}  // namespace vkvet
