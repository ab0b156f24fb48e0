#include "workflows/check/case_check.hpp"

#include <algorithm>

#include "base/core/error.hpp"
#include "base/os/scratch_path.hpp"
#include "base/text/text.hpp"
#include "compute/cases/case_judge.hpp"
#include "workflows/check/replay.hpp"
#include "workflows/check/replay_files.hpp"

namespace vkvet {
namespace fs = std::filesystem;
namespace {

using reference::Finding;

DispatchFinding finding_on(const ShaderCase& shader_case, const fs::path& folder, Finding finding, std::string detail) {
  return {.shader_hash = capture::shader_hash(shader_case.spirv),
          .name = as_plain_name(shader_case.name),
          .pipeline = shader_case_id(shader_case),
          .finding = finding,
          .outcome = finding == Finding::kAgrees ? Outcome::kPass : Outcome::kSkipped,
          .detail = std::move(detail),
          .kept = folder};
}

// Empty if there is nothing to say without the driver. What is invalid must not reach one, which might reset its GPU.
std::optional<DispatchFinding> finding_without_driver(const ShaderCase& shader_case, const fs::path& folder,
                                                      const Capabilities& capabilities) {
  const CaseJudgement judgement = judge_case(shader_case, capabilities, Seconds(0));
  if (judgement.finding != Finding::kShaderFault) {
    return std::nullopt;
  }
  return finding_on(shader_case, folder, judgement.finding, judgement.detail);
}

DispatchFinding finding_without_dispatch(const ShaderCase& shader_case, const fs::path& folder, const ProgramRun& run) {
  if (shader_case.is_only_compiled() && run.program.ending && run.program.ending->clean()) {
    return finding_on(shader_case, folder, Finding::kAgrees, "it compiles");
  }
  return finding_on(shader_case, folder, Finding::kUndecided, concat("it did not run: ", trimmed(run.program.errors)));
}

}  // namespace

std::vector<fs::path> case_folders_in(const fs::path& folder) {
  if (fs::exists(folder / kCaseManifest)) {
    return {folder};
  }
  std::vector<fs::path> folders;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    if (entry.is_directory() && fs::exists(entry.path() / kCaseManifest)) {
      folders.push_back(entry.path());
    }
  }
  if (folders.empty()) {
    throw InputError(formatted("{} has no {}, and no folder that has one", printable(folder.string()), kCaseManifest));
  }
  std::ranges::sort(folders);
  return folders;
}

ProgramCheck check_cases_as(std::span<const fs::path> folders, const Subject& device, Seconds time_for_each) {
  ProgramCheck check{.devices = {device}};
  for (const fs::path& folder : folders) {
    const ShaderCase shader_case = read_shader_case(folder);
    const CaseJudgement judgement = judge_case(shader_case, device.capabilities, time_for_each);
    check.findings.push_back(finding_on(shader_case, folder, judgement.finding, judgement.detail));
  }
  return check;
}

ProgramCheck check_cases_on(std::span<const fs::path> folders, const Subject& device, CheckRequest request) {
  ProgramCheck check{.tool_version = request.tool_version, .devices = {device}};
  request.budget /= static_cast<double>(folders.size());
  request.keeps_faults = false;
  for (const fs::path& folder : folders) {
    const ShaderCase shader_case = read_shader_case(folder);
    if (auto finding = finding_without_driver(shader_case, folder, device.capabilities)) {
      check.findings.push_back(std::move(*finding));
      continue;
    }
    if (shader_case.may_reset_gpu && !request.risky) {
      check.findings.push_back(
          finding_on(shader_case, folder, Finding::kUndecided, "it may reset the GPU; --risky runs it"));
      continue;
    }
    // The copy has every buffer as a file.
    const ScratchPath copy(make_private_folder());
    write_replay_files(copy.path(), shader_case, device.device);
    request.command = replay_command(copy.path());
    request.name = shader_case.name;
    ProgramCheck one = check_program(request);
    throw_if_interrupted();
    if (one.findings.empty()) {
      one.findings.push_back(finding_without_dispatch(shader_case, folder, one.run));
    }
    for (DispatchFinding& finding : one.findings) {
      finding.device = 0;
      finding.number.reset();
      finding.pipeline = shader_case_id(shader_case);
      finding.kept = finding.kept.empty() ? folder : finding.kept;
      check.findings.push_back(std::move(finding));
    }
  }
  return check;
}

}  // namespace vkvet
