#include "workflows/check/check_report.hpp"

#include <nlohmann/json.hpp>

#include "base/text/shell.hpp"
#include "base/text/table.hpp"
#include "base/text/text.hpp"
#include "quirks/model/setup.hpp"

namespace vkvet {
namespace {

using reference::Finding;

// In the order of capture::LeftOut.
constexpr std::array<std::string_view, capture::kLeftOutReasons> kLeftOutNames{"too_large", "over_cap", "unsupported"};
constexpr std::array<std::string_view, capture::kLeftOutReasons> kLeftOutWords{
    "too large to record", "over the caps on memory and disk", "of a kind that cannot be recorded"};

std::string program_ending(const ProgramCheck& check) {
  if (check.was_interrupted) {
    return "was interrupted";
  }
  return check.run.hang ? *check.run.hang : check.run.program.ending.value_or(Ending()).describe();
}

std::string finding_counts(const ProgramCheck& check) {
  std::vector<std::string> counts;
  for (const Finding finding : {Finding::kAgrees, Finding::kDriverFault, Finding::kShaderFault, Finding::kUndecided}) {
    counts.push_back(formatted("{} {}", check.count(finding), to_string(finding)));
  }
  return join(counts);
}

std::string overview(const ProgramCheck& check) {
  Table rows;
  for (const Subject& subject : check.devices) {
    rows.push_back({"Device", printable(describe(subject.device, subject.setup))});
  }
  rows.push_back(
      {"Program", formatted("{}, after {} {} of {}", program_ending(check), check.dispatches,
                            check.dispatches == 1 ? "dispatch" : "dispatches", count_of(check.pipelines, "pipeline"))});
  rows.push_back({"Findings", finding_counts(check)});
  std::vector<std::string> left_out;
  for (std::size_t reason = 0; reason < capture::kLeftOutReasons; ++reason) {
    if (check.left_out.at(reason) > 0) {
      left_out.push_back(formatted("{} {}", check.left_out.at(reason), kLeftOutWords.at(reason)));
    }
  }
  if (check.pipelines_without_finding > 0) {
    left_out.push_back("every dispatch of " + count_of(check.pipelines_without_finding, "pipeline"));
  }
  if (check.is_cut_short) {
    left_out.emplace_back("all that came after the interrupt");
  }
  if (!left_out.empty()) {
    rows.push_back({"Left out", join(left_out)});
  }
  return terminal_table(rows);
}

std::string finding_text(const DispatchFinding& finding) {
  const std::string place = finding.number ? formatted(", dispatch {}", *finding.number) : "";
  return formatted("  {}: {}{}\n    {}\n", to_string(finding.finding), finding.name, place, printable(finding.detail));
}

// The first finding on each of a few pipelines, among those that `belongs` holds for.
std::string section(const ProgramCheck& check, std::string_view heading, const auto& belongs) {
  constexpr std::size_t kMostPipelines = 4;
  std::set<std::string> pipelines;
  std::string text;
  for (const DispatchFinding& finding : check.findings) {
    if (belongs(finding) && pipelines.insert(finding.pipeline).second && pipelines.size() <= kMostPipelines) {
      text += finding_text(finding);
    }
  }
  if (pipelines.size() > kMostPipelines) {
    text += formatted("  and {} more; --verbose lists them\n", count_of(pipelines.size() - kMostPipelines, "pipeline"));
  }
  return text.empty() ? "" : concat("\n", heading, "\n", text);
}

std::string next_steps(const DispatchFinding& problem) {
  const std::string folder = printable(shell_quoted(problem.kept.string()));
  Table steps;
  if (problem.finding == Finding::kShaderFault) {
    steps.push_back({"Tell the program's authors", "the shader is at fault, and may fail on any driver"});
  } else {
    steps.push_back({"vkvet doctor -- PROGRAM", "finds a setting that avoids it"});
  }
  if (problem.kept.empty()) {
    return concat("\nNext\n", terminal_table(steps, "  "));
  }
  steps.push_back({"vkvet check --case CASE", "judges it again, as on another driver"});
  steps.push_back({"vkvet repro CASE", "writes a bug report that runs without vkvet"});
  const std::string_view caution = problem.number ? "It holds the program's data, such as weights or a prompt.\n" : "";
  return concat("\nNext\n", terminal_table(steps, "  "), "CASE is ", folder, "\n", caution);
}

std::string conclusion(const ProgramCheck& check) {
  if (const DispatchFinding* problem = check.first_problem()) {
    return next_steps(*problem);
  }
  if (check.count(Finding::kAgrees) == 0) {
    return "\nNo dispatch could be judged, so this says nothing of the driver or of the shaders.\n";
  }
  const bool has_gaps =
      check.count(Finding::kUndecided) > 0 || check.pipelines_without_finding > 0 || check.is_cut_short;
  return formatted(
      "\n{}. If the program is wrong, the fault lies elsewhere: in a dispatch or workgroup\n"
      "that was not judged, in a copy, in its own logic, or in a missing barrier, which `check` supplies.\n",
      has_gaps ? "No fault was found" : "Every judged dispatch agrees");
}

Json findings_json(const ProgramCheck& check) {
  Json list = Json::array();
  for (const DispatchFinding& finding : check.findings) {
    list.push_back({{"shader", finding.shader_hash},
                    {"name", finding.name},
                    {"finding", to_string(finding.finding)},
                    {"outcome", to_string(finding.outcome)},
                    {"detail", finding.detail},
                    {"case", finding.kept.empty() ? Json() : Json(finding.kept.string())},
                    {"device", check.devices.at(finding.device).device.name},
                    {"pipeline", finding.pipeline},
                    {"number", finding.number ? Json(*finding.number) : Json()}});
  }
  return list;
}

}  // namespace

std::string check_text(const ProgramCheck& check, bool lists_all) {
  std::string text = overview(check);
  if (lists_all) {
    text += "\n";
    for (const DispatchFinding& finding : check.findings) {
      text += finding_text(finding);
    }
  } else {
    text += section(check, "What went wrong, from the first",
                    [](const DispatchFinding& each) { return each.is_problem(); });
    text += section(check, "Undecided", [](const DispatchFinding& each) {
      return each.finding == reference::Finding::kUndecided && !each.is_problem();
    });
  }
  return text + conclusion(check);
}

std::string cases_text(const ProgramCheck& check) {
  const Subject& subject = check.devices.front();
  std::string text = printable(describe(subject.device, subject.setup)) + "\n";
  for (const DispatchFinding& finding : check.findings) {
    text += finding_text(finding);
  }
  return text + finding_counts(check) + "\n";
}

std::string no_dispatch_text(const ProgramCheck& check) {
  return formatted("nothing was checked: the program {}, and {}", program_ending(check),
                   check.run.vulkan.opened_vulkan ? "made no compute dispatch" : "never opened Vulkan");
}

Json check_json(const ProgramCheck& check) {
  Json left_out{{"pipelines", check.pipelines_without_finding}};
  for (std::size_t reason = 0; reason < capture::kLeftOutReasons; ++reason) {
    left_out[kLeftOutNames.at(reason)] = check.left_out.at(reason);
  }
  return {{"dispatches", findings_json(check)},
          {"program",
           {{"ending", program_ending(check)}, {"dispatches", check.dispatches}, {"pipelines", check.pipelines}}},
          {"left_out", left_out}};
}

}  // namespace vkvet
