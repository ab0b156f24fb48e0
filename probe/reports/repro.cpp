#include "probe/reports/repro.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/core/error.hpp"
#include "base/os/system.hpp"
#include "base/text/table.hpp"
#include "base/text/text.hpp"
#include "compute/kernels/catalog.hpp"
#include "quirks/compare/comparison.hpp"
#include "quirks/formats/reproduction.hpp"
#include "quirks/formats/run_json.hpp"
#include "quirks/model/driver.hpp"
#include "quirks/model/privacy.hpp"

namespace vkvet {
namespace {

void replace_word(std::string& text, std::string_view word, std::string_view with) {
  const auto is_letter = [&](std::size_t at) {
    return at < text.size() && std::isalnum(static_cast<unsigned char>(text[at])) != 0;
  };
  for (std::size_t at = text.find(word); !word.empty() && at != std::string::npos; at = text.find(word, at + 1)) {
    if (!is_letter(at - 1) && !is_letter(at + word.size())) {
      text.replace(at, word.size(), with);
      at += with.size() - 1;
    }
  }
}

// The run with this result alone, and nothing that names a person or a machine.
Run excerpt(Run run, Result result) {
  result.detail = anonymized(result.detail);
  result.log = anonymized(result.log);
  for (auto* texts : {&run.setup, &run.notes}) {
    for (auto& [name, text] : *texts) {
      text = anonymized(text);
    }
  }
  // A kernel built at home may carry its builder's name.
  run.device.kernel = run.device.kernel ? std::optional(anonymized(*run.device.kernel)) : std::nullopt;
  run.results = {std::move(result)};
  run.id = make_run_id(run);
  return run;
}

std::string readme(const Run& run, const Result& result) {
  const Device& device = run.device;
  Table facts{{"Outcome", describe_outcome(result) + (result.detail.empty() ? "" : ": " + result.detail)}};
  if (const auto& mismatch = result.mismatch) {
    facts.push_back({"First bad element", formatted("index {} ({}): expected {}, got {}", mismatch->index,
                                                    mismatch->kind, mismatch->expected, mismatch->actual)});
  }
  facts.insert(facts.end(), {{"Device", formatted("{}, {:04x}:{:04x}", describe(device), device.vendor_id.value_or(0),
                                                  device.device_id.value_or(0))},
                             {"Driver", device.driver_info.value_or("")},
                             {"System", device.os.value_or("") + " " + device.kernel.value_or("")},
                             {"Features", result.features.empty() ? "none beyond core Vulkan" : join(result.features)},
                             {"Seed", std::to_string(result.seed.value_or(run.seed))},
                             {"Found by", formatted("vkvet {} on {}", run.tool_version, run.started)}});
  return formatted(
      "{}\n\n{}\nTo run it again:\n\n  {}\n\n"
      "*.spv       the shaders, as SPIR-V\n"
      "plan.json   the buffers, constants and dispatches\n"
      "run.json    the result, with the device's identity and capabilities\n{}",
      printable(result.id()), terminal_table(facts), reproducing_command(run, result),
      result.log.empty() ? "" : "driver.log  what the driver printed\n");
}

}  // namespace

std::string anonymized(std::string_view text) {
  std::string kept = without_folders(text);
  const std::string host = host_name();
  replace_word(kept, host, "HOST");
  replace_word(kept, text_before(host, '.'), "HOST");
  replace_word(kept, user_name(), "USER");
  return kept;
}

std::map<std::string, std::string> reproduction(const Run& run, const Result& result) {
  if (!result.engine.empty()) {
    throw InputError(formatted("{} is a test of {}, whose shaders vkvet does not have", printable(result.id()),
                               printable(result.engine)));
  }
  const std::vector<Result> variants = planned_results(result.case_id, run.capabilities, true);
  const auto ours = std::ranges::find(variants, result.variant, &Result::variant);
  if (ours == variants.end() || ours->shader_hash != result.shader_hash) {
    throw InputError(
        formatted("the shader of {} has changed since run {}: probe it again", printable(result.id()), run.id));
  }
  const Run shown = excerpt(run, result);
  std::map<std::string, std::string> files = reproduction_files(result, run.capabilities);
  files["README.txt"] = readme(shown, shown.results.front());
  files["run.json"] = dump_json(runs_document({&shown, 1}), 2) + '\n';
  if (!result.log.empty()) {
    files["driver.log"] = shown.results.front().log;
  }
  return files;
}

}  // namespace vkvet
