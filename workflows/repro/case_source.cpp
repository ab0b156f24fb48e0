#include "workflows/repro/case_source.hpp"

#include <set>

#include "base/core/error.hpp"
#include "base/text/text.hpp"
#include "compute/cases/device_needs.hpp"
#include "quirks/formats/run_json.hpp"
#include "quirks/model/setup.hpp"
#include "quirks/model/shader_cases.hpp"
#include "quirks/snapshot/snapshot.hpp"
#include "workflows/exec/local_policy.hpp"
#include "workflows/repro/excerpt.hpp"

namespace vkvet {
namespace {

// An invalid shader needs nothing, since it never reaches a device.
DeviceNeeds needs_on(const Subject& subject, const CaseDispatch& dispatch) {
  const std::optional<reference::Shader>& shader = dispatch.variant().shader;
  return shader ? needs_of(dispatch, reflect_shader(*shader, dispatch.dispatch()), subject, /*only_compiles=*/false)
                : DeviceNeeds();
}

std::vector<CaseDispatch> supported_dispatches(const CaseFolders& folders, const PickedCases& picked,
                                               const Subject& subject) {
  std::vector<CaseDispatch> supported;
  std::string obstacle = "it has no variant " + printable(picked.variants);
  for (const std::string& case_id : picked.case_ids) {
    for (const CaseDispatch& dispatch : folders.variants_of(case_id)) {
      if (!matches_glob(picked.variants, dispatch.variant().name)) {
        continue;
      }
      obstacle = needs_on(subject, dispatch).unsupported;
      if (obstacle.empty()) {
        supported.push_back(dispatch);
      }
    }
  }
  if (supported.empty()) {
    throw InputError(formatted("{} cannot run on {}: {}", printable(picked.argument), subject.device.name, obstacle));
  }
  return supported;
}

// A result that has not run, and that stands for all the dispatches.
Result name_for(std::span<const CaseDispatch> dispatches) {
  Result result = planned_result(dispatches.front());
  std::set<std::string> features;
  for (const CaseDispatch& dispatch : dispatches) {
    const Result other = planned_result(dispatch);
    features.insert(other.features.begin(), other.features.end());
    result.case_id = other.case_id == result.case_id ? result.case_id : result.family;
    result.variant = other.variant == result.variant ? result.variant : "several";
  }
  result.features.assign(features.begin(), features.end());
  return result;
}

}  // namespace

std::optional<ReproSource> source_of_cases(const ReproRequest& request) {
  CaseFolders folders;
  const std::optional<PickedCases> picked = folders.pick(request.name);
  if (!picked) {
    return std::nullopt;
  }
  const LocalDevice local = find_devices(request.choice).devices.front();
  const Subject subject{local.device, current_setup(local.device), local.capabilities};
  const std::vector<CaseDispatch> dispatches = supported_dispatches(folders, *picked, subject);
  const Run run{.started = utc_now(),
                .tool_version = request.tool_version,
                .suite = "repro",
                .device = subject.device,
                .setup = subject.setup,
                .capabilities = subject.capabilities};
  ReproSource source{.run = excerpt(run, name_for(dispatches))};
  source.found_in = source.run.id;
  source.local = local.device.stub ? std::nullopt : std::optional(local);
  for (const CaseDispatch& dispatch : dispatches) {
    add_case_dispatch(dispatch, source);
  }
  return source;
}

void add_case_dispatch(const CaseDispatch& dispatch, ReproSource& source) {
  const Subject subject{source.run.device, source.run.setup, source.run.capabilities};
  const Result planned = planned_result(dispatch);
  ShaderCase& added = source.dispatches.emplace_back(dispatch.with_contents(contents_of(*dispatch.size)));
  added.name = as_plain_name(lasting_id(planned).substr(kShaderCasePrefix.size()));
  added.dispatch.requires_full_subgroups = needs_on(subject, dispatch).full_subgroups;
  added.may_reset_gpu |= reset_risk(policy_from(refreshed_policy_file(), subject), planned).has_value();
}

}  // namespace vkvet
