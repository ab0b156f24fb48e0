#include "workflows/check/kept_cases.hpp"

#include <nlohmann/json.hpp>

#include "base/core/error.hpp"
#include "base/os/files.hpp"
#include "base/text/text.hpp"
#include "quirks/formats/run_json.hpp"
#include "workflows/stored/named_runs.hpp"

namespace vkvet {
namespace fs = std::filesystem;

fs::path faults_folder() { return data_folder() / "faults"; }

fs::path keep_case(const fs::path& parent, const ShaderCase& shader_case, const Run& run) {
  fs::path folder = parent / shader_case_id(shader_case);
  write_shader_case(folder, shader_case);
  write_case_run(folder, run);
  return folder;
}

void write_case_run(const fs::path& folder, const Run& run) {
  write_file(folder / kCaseRunFile, dump_json(runs_document({&run, 1}), 2) + '\n');
}

bool is_kept_case(const fs::path& folder) {
  std::error_code no_such_name;
  return fs::exists(folder / kCaseManifest, no_such_name) && fs::exists(folder / kCaseRunFile, no_such_name);
}

Run read_case_run(const fs::path& folder) {
  const fs::path file = folder / kCaseRunFile;
  std::vector<Run> runs = runs_named(file);
  if (runs.size() != 1 || runs.front().results.size() != 1) {
    throw InputError(formatted("{} must have one run with one result, as `check` writes it", printable(file.string())));
  }
  return std::move(runs.front());
}

std::optional<fs::path> find_kept_fault(std::string_view pipeline, const std::optional<Device>& device) {
  // A pipeline's id and a case's both are its name, a hyphen and a hash.
  const std::string name = concat(text_before(pipeline, '-'), "-");
  std::map<std::string, fs::path> by_time;
  std::error_code none_kept;
  for (const fs::directory_entry& entry : fs::directory_iterator(faults_folder(), none_kept)) {
    if (!entry.path().filename().string().starts_with(name) || !is_kept_case(entry.path())) {
      continue;
    }
    const Run run = read_case_run(entry.path());
    if (run.results.front().case_id == pipeline && device.value_or(run.device) == run.device) {
      by_time[run.started] = entry.path();
    }
  }
  return by_time.empty() ? std::nullopt : std::optional(by_time.rbegin()->second);
}

}  // namespace vkvet
