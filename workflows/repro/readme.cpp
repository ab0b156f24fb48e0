#include "workflows/repro/readme.hpp"

#include "base/os/system.hpp"
#include "base/text/shell.hpp"
#include "base/text/table.hpp"
#include "base/text/text.hpp"
#include "quirks/compare/comparison.hpp"
#include "quirks/formats/reproduction.hpp"
#include "quirks/model/driver.hpp"
#include "workflows/check/check_runs.hpp"
#include "workflows/repro/excerpt.hpp"

namespace vkvet {
namespace {

using reference::Finding;

std::string processor_of(const ReproSource& source) {
  if (source.run.notes.contains(kProcessorNote)) {
    return source.run.notes.at(kProcessorNote);
  }
  return source.local ? processor_name() : source.run.device.cpu_architecture.value_or("not recorded");
}

Table facts_of(const ReproSource& source) {
  const Run& run = source.run;
  const Device& device = run.device;
  const Result& result = source.result();
  Table facts;
  if (is_verdict(result.outcome) || source.is_own_kernel) {
    facts.push_back({"Outcome", describe_outcome(result) + (result.detail.empty() ? "" : ": " + result.detail)});
  }
  if (const auto& mismatch = result.mismatch) {
    facts.push_back({"First bad element", formatted("index {} ({}): expected {}, got {}", mismatch->index,
                                                    mismatch->kind, mismatch->expected, mismatch->actual)});
  }
  facts.insert(facts.end(),
               {{"Device", formatted("{}, {:04x}:{:04x}", describe(device), device.vendor_id.value_or(0),
                                     device.device_id.value_or(0))},
                {"Driver", device.driver_info.value_or("")},
                {"CPU", processor_of(source)},
                {"System", device.os.value_or("") + " " + device.kernel.value_or("")},
                {"Features", result.features.empty() ? "none beyond core Vulkan" : join(result.features)}});
  if (source.is_own_kernel) {
    facts.push_back({"Seed", std::to_string(result.seed.value_or(run.seed))});
  }
  facts.push_back({"Found by", formatted("vkvet {} on {}", run.tool_version, run.started)});
  return facts;
}

std::string grid_text(const reference::Extent& grid) { return formatted("{}x{}x{}", grid[0], grid[1], grid[2]); }

std::string replay_text(const WrittenExhibit& written) {
  constexpr std::size_t kLongestLog = 200;
  if (!written.replayed) {
    return "not run, since " + *written.exhibit.why_not_run;
  }
  const auto& [outcome, process] = *written.replayed;
  const std::string_view said = trimmed(outcome == Outcome::kSkipped ? process.log : process.output);
  const std::string last_line = anonymized(said.substr(said.rfind('\n') + 1, kLongestLog));
  if (outcome == Outcome::kSkipped) {
    return concat("it could not run on that driver: ", last_line);
  }
  const bool has_answered = outcome == Outcome::kPass || outcome == Outcome::kWrong;
  return concat(is_failure(outcome) ? "it fails: " : "it passes: ",
                has_answered ? last_line : "it " + process.ending.describe());
}

Table exhibit_facts(const WrittenExhibit& written, const Capabilities& capabilities) {
  const Exhibit& exhibit = written.exhibit;
  const reference::Dispatch& dispatch = exhibit.shader_case.dispatch;
  const bool is_only_compiled = exhibit.shader_case.is_only_compiled();
  std::string extent = is_only_compiled ? "it is only compiled" : "a grid of " + grid_text(dispatch.grid);
  if (exhibit.cut_from) {
    extent += exhibit.cut_from != dispatch.grid ? ", cut down from " + grid_text(*exhibit.cut_from) : "";
    extent += "; what is not needed is zeroed";
  }
  Table facts{
      {"Dispatch", concat(written.subfolder.empty() ? exhibit.shader_case.name : written.subfolder, ": ", extent)}};
  if (exhibit.judgement.finding != Finding::kAgrees) {
    facts.push_back(
        {"Finding", concat(to_string(exhibit.judgement.finding), ": ", anonymized(exhibit.judgement.detail))});
  }
  if (!is_only_compiled) {
    std::string checked = formatted("{} of {}", count_of(written.checked_values, "value"),
                                    count_of(written.checked_workgroups, "workgroup"));
    if (written.depends_on_subgroup_size && dispatch.required_subgroup_size == 0) {
      checked += formatted(", as with subgroups of {}", capabilities.limit("subgroupSize").value_or(0));
    }
    facts.push_back({"Checked", written.checked_values > 0 ? checked : "no value, since none is certain"});
  }
  facts.push_back({"Here", replay_text(written)});
  return facts;
}

std::string replay_commands(const Setup& setup, std::span<const WrittenExhibit> exhibits) {
  std::string variables;
  for (const std::string& assignment : assignments_of(setup)) {
    const std::string_view name = text_before(assignment, '=');
    variables += concat(name, "=", shell_quoted(printable(assignment.substr(name.size() + 1))), " ");
  }
  std::string text =
      "To run it with only the Vulkan loader, which exits with 0 if the values are right:\n\n"
      "  cc replay.c -lvulkan -o replay\n";
  for (const WrittenExhibit& written : exhibits) {
    text += concat("  ", variables, trimmed("./replay " + written.subfolder), "\n");
  }
  return text;
}

Table files_of(const ReproSource& source, bool has_cases) {
  Table files;
  if (has_cases) {
    files = {{"shader.spv, shader.spvasm", "the shader, and its disassembly"},
             {"case.json, buffer-N.bin", "the dispatch and its inputs, as a shader case"},
             {"buffer-N.expected.bin", "what the reference computes on the CPU"},
             {"replay.txt, checks.bin", "the dispatch for replay.c, and how far each value may legally differ"}};
  }
  if (source.is_own_kernel) {
    files.push_back({"*.spv, plan.json", "all the shaders of the result, and its buffers, constants and dispatches"});
  }
  files.push_back({"run.json", "the result, with the device's identity and capabilities"});
  if (!source.result().log.empty()) {
    files.push_back({"driver.log", "what the driver printed"});
  }
  return files;
}

std::string_view privacy_statement(const ReproSource& source) {
  if (source.is_own_kernel) {
    return "It holds none of your data: the shaders are vkvet's, under the MIT licence, and the inputs come from the "
           "seed.";
  }
  if (source.dispatches.front().dispatch.buffers.empty()) {
    return "It holds your shader, and no buffer.";
  }
  return "THIS HOLDS YOUR DATA: the shader and its buffers, which may be a model's weights or come from a prompt.\n"
         "The finding quotes values from them. Share it only with those who may see that.";
}

}  // namespace

std::string repro_readme(const ReproSource& source, std::span<const WrittenExhibit> exhibits) {
  std::vector<std::string> parts{printable(source.result().id()) + "\n", terminal_table(facts_of(source))};
  for (const WrittenExhibit& written : exhibits) {
    parts.push_back(terminal_table(exhibit_facts(written, source.run.capabilities)));
  }
  if (!source.omission.empty()) {
    parts.push_back(printable(source.omission) + "\n");
  }
  if (!exhibits.empty()) {
    parts.push_back(replay_commands(source.run.setup, exhibits));
  }
  const std::string command =
      source.is_own_kernel ? reproducing_command(source.run, source.result()) : "vkvet check --case .";
  parts.push_back(formatted("To run it again with vkvet:\n\n  {}\n", command));
  parts.push_back(terminal_table(files_of(source, !exhibits.empty())));
  parts.push_back(concat(privacy_statement(source), "\n"));
  return join(parts, "\n");
}

}  // namespace vkvet
