#include "workflows/repro/repro.hpp"

#include <algorithm>

#include "base/core/error.hpp"
#include "base/os/files.hpp"
#include "base/os/scratch_path.hpp"
#include "base/text/text.hpp"
#include "probe/supervision/gpu_lock.hpp"
#include "workflows/check/kept_cases.hpp"
#include "workflows/check/replay_files.hpp"
#include "workflows/repro/readme.hpp"

namespace vkvet {
namespace fs = std::filesystem;
namespace {

constexpr Seconds kTimeToExpect{20};

fs::path free_folder(const fs::path& named) {
  fs::path folder = named.has_filename() ? named : named.parent_path();
  if (fs::exists(folder) && !(fs::is_directory(folder) && fs::is_empty(folder))) {
    throw InputError(folder.string() + " exists already: remove it, or name another with --output");
  }
  return folder;
}

ExpectedValues expected_values_of(const Exhibit& exhibit, const Capabilities& capabilities) {
  if (exhibit.shader_case.is_only_compiled() || !exhibit.is_sound()) {
    return {};
  }
  return expected_values(exhibit.shader_case, capabilities, exhibit.judgement.difference, kTimeToExpect);
}

void drop_copies_of_inputs(ShaderCase& shader_case, const ExpectedValues& expected) {
  for (std::size_t index = 0; shader_case.recorded_output && index < shader_case.recorded_output->size(); ++index) {
    std::span<const std::byte>& output = (*shader_case.recorded_output)[index];
    if (!expected.buffers.contains(index) && std::ranges::equal(output, shader_case.dispatch.buffers[index].bytes)) {
      output = {};
    }
  }
}

WrittenExhibit write_exhibit(const ReproSource& source, Exhibit exhibit, const fs::path& top, std::string subfolder) {
  const fs::path folder = top / subfolder;
  const ExpectedValues expected = expected_values_of(exhibit, source.run.capabilities);
  drop_copies_of_inputs(exhibit.shader_case, expected);
  write_replay_files(folder, exhibit.shader_case, source.run.device, expected);
  write_file(folder / "shader.spvasm", reference::disassembly(exhibit.shader_case.spirv));
  std::optional<Replayed> replayed;
  if (!exhibit.why_not_run) {
    replayed = replay(folder, driver_of(source));
  }
  return {.exhibit = std::move(exhibit),
          .subfolder = std::move(subfolder),
          .checked_values = expected.checks.size(),
          .checked_workgroups = expected.workgroups,
          .depends_on_subgroup_size = expected.depends_on_subgroup_size,
          .replayed = std::move(replayed)};
}

std::vector<WrittenExhibit> write_exhibits(const ReproSource& source, const fs::path& folder) {
  std::optional<GpuLock> lock;
  if (source.local) {
    lock.emplace(*source.local);
  }
  std::vector<Exhibit> exhibits = choose_exhibits(source);
  std::vector<WrittenExhibit> written;
  for (Exhibit& exhibit : exhibits) {
    std::string subfolder =
        exhibits.size() > 1 ? formatted("{}-{}", written.size() + 1, as_plain_name(exhibit.shader_case.name)) : "";
    written.push_back(write_exhibit(source, std::move(exhibit), folder, std::move(subfolder)));
  }
  return written;
}

std::optional<Outcome> worst_outcome(std::span<const WrittenExhibit> exhibits) {
  std::optional<Outcome> worst;
  for (const WrittenExhibit& written : exhibits) {
    if (written.replayed && (!worst || !is_failure(*worst))) {
      worst = written.replayed->outcome;
    }
  }
  return worst;
}

}  // namespace

Repro write_repro(const ReproRequest& request, const fs::path& output) {
  constexpr std::size_t kHashDigits = 8;
  const ReproSource source = find_repro_source(request);
  const Result& result = source.result();
  const std::string hash = content_hash(source.found_in + result.id()).substr(0, kHashDigits);
  const fs::path folder = free_folder(output.empty() ? fs::path("vkvet-repro-" + hash) : output);
  const ScratchPath draft(temporary_beside(folder));
  fs::create_directories(draft.path());

  const std::vector<WrittenExhibit> exhibits = write_exhibits(source, draft.path());
  std::map<std::string, std::string> files = source.plan_files;
  files["README.txt"] = repro_readme(source, exhibits);
  if (!exhibits.empty()) {
    files["replay.c"] = replay_source();
  }
  if (!result.log.empty()) {
    files["driver.log"] = result.log;
  }
  for (const auto& [name, content] : files) {
    write_file(draft.path() / name, content);
  }
  write_case_run(draft.path(), source.run);
  replace_file(draft.path(), folder);
  return {.folder = folder,
          .run_id = source.found_in,
          .result_id = result.id(),
          .readme = files["README.txt"],
          .has_users_data = !source.is_own_kernel,
          .replayed = worst_outcome(exhibits)};
}

}  // namespace vkvet
