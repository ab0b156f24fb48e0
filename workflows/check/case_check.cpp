#include "workflows/check/case_check.hpp"

#include "base/os/files.hpp"
#include "compute/cases/case_judge.hpp"
#include "compute/cases/device_needs.hpp"
#include "probe/cases/staging.hpp"
#include "quirks/model/shader_cases.hpp"

namespace vkvet {
namespace {

using reference::Finding;

DispatchFinding finding_on(const CaseDispatch& dispatch, Finding finding, Outcome outcome, std::string detail) {
  const CaseFolder& folder = *dispatch.folder;
  const std::string id = lasting_id(planned_result(dispatch));
  const bool is_alone = folder.variants.size() == 1 && folder.sizes.size() == 1;
  return {.shader_hash = capture::shader_hash(dispatch.variant().spirv),
          .name = is_alone ? folder.name : id.substr(kShaderCasePrefix.size()),
          .pipeline = id,
          .finding = finding,
          .outcome = outcome,
          .detail = std::move(detail),
          .kept = folder.path};
}

Finding finding_of(const Result& result) {
  if (result.outcome == Outcome::kPass || result.outcome == Outcome::kCompiled) {
    return Finding::kAgrees;
  }
  if (is_failure(result.outcome)) {
    return Finding::kDriverFault;
  }
  return result.skip == SkipReason::kShaderFault ? Finding::kShaderFault : Finding::kUndecided;
}

CaseJudgement judge_as(const CaseDispatch& dispatch, std::span<const SharedBytes> contents, const Subject& device,
                       Seconds time) {
  const ShaderCase filled = dispatch.with_contents(contents);
  if (const std::optional<reference::Shader>& shader = dispatch.variant().shader) {
    const Reflection reflection = reflect_shader(*shader, dispatch.dispatch());
    const bool only_compiles = filled.is_only_compiled();
    if (const std::string lack = needs_of(dispatch, reflection, device, only_compiles).unsupported; !lack.empty()) {
      return {{.finding = Finding::kUndecided, .detail = lack}};
    }
    if (const std::string unbound = only_compiles ? "" : find_unbound(filled.dispatch, reflection); !unbound.empty()) {
      return {{.finding = Finding::kShaderFault, .detail = unbound}};
    }
  }
  return judge_case(filled, device.capabilities, time);
}

void check_case_as(const CaseFolder& folder, Seconds time_for_each, ProgramCheck& check) {
  for (const CaseSize& size : folder.sizes) {
    const std::vector<SharedBytes> contents = contents_of(size);
    for (std::size_t variant = 0; variant < folder.variants.size(); ++variant) {
      const CaseDispatch dispatch{&folder, &size, variant};
      const CaseJudgement judgement = judge_as(dispatch, contents, check.devices.front(), time_for_each);
      const Outcome outcome = judgement.finding == Finding::kAgrees ? Outcome::kPass : Outcome::kSkipped;
      check.findings.push_back(finding_on(dispatch, judgement.finding, outcome, judgement.detail));
    }
  }
}

}  // namespace

ProgramCheck check_cases_as(std::span<const std::string> folders, const Subject& device, Seconds time_for_each) {
  ProgramCheck check{.devices = {device}};
  for (const std::string& given : folders) {
    for (const std::filesystem::path& path : case_folders_in(given)) {
      check_case_as(read_case_folder(path), time_for_each, check);
    }
  }
  return check;
}

ProgramCheck check_cases_on(ProbeTask task, Seconds budget) {
  Machine machine = find_devices_to_probe(task);
  machine.devices.resize(1);
  const std::size_t results = Selection(task.request).plan(machine.devices.front().capabilities).size();
  task.request.budget_s = budget.count() / static_cast<double>(results);
  task.request.rounds = 1;
  std::map<std::string, std::string> full_details;
  task.settings.take_full_detail = [&](const Result& result, const std::string& detail) {
    full_details[result.id()] = detail;
  };
  History history(data_folder());
  ProgramCheck check;
  for (const Run& run : probe_machine(history, machine, task).runs) {
    check.devices = {{run.device, run.setup, run.capabilities}};
    for (const Result& result : run.results) {
      const std::string detail = result.outcome == Outcome::kCompiled ? "it compiles" : result.detail;
      check.findings.push_back(finding_on(task.request.folders->dispatch_of(result), finding_of(result),
                                          outcome_on_device(result),
                                          full_details.try_emplace(result.id(), detail).first->second));
    }
  }
  if (check.devices.empty()) {
    exit_if_interrupted();
    throw std::runtime_error("the device could not be used");
  }
  return check;
}

}  // namespace vkvet
