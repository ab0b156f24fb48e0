#include "compute/kernels/catalog.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/core/error.hpp"
#include "base/json/json.hpp"
#include "compute/kernels/common/case.hpp"
#include "compute/kernels/common/tunings.hpp"
#include "compute/kernels/common/values.hpp"

namespace vkvet {
namespace {

constexpr int kSweptCasesPerKernel = 12;

Json plan_json(const Plan& plan) {
  static constexpr std::array kKinds{"input", "output", "scratch", "no guards", "no memory", "memory alone"};
  Json json{{"guard_bytes", kGuardBytes}, {"poison", kPoison}};
  for (const Slice& slice : plan.slices) {
    json["buffers"].push_back({{"of", kKinds.at(static_cast<std::size_t>(slice.of))},
                               {"tensor", slice.tensor},
                               {"first_element", slice.first},
                               {"elements", slice.count},
                               {"element_bytes", slice.element_bytes}});
  }
  for (const auto& [program, slices, arguments, groups, stage, windows, grid] : plan.dispatches) {
    json["dispatches"].push_back({{"shader", program.shader},
                                  {"workgroup_size", program.lanes},
                                  {"specialisation_constants_from_1", program.constants},
                                  {"full_subgroups", program.full_subgroups},
                                  {"required_subgroup_size", program.subgroup_size},
                                  {program.by_address ? "buffers_by_address" : "buffers_by_binding", slices},
                                  {"push_constants_after_first_group", arguments},
                                  {"workgroups", groups},
                                  {"stage", stage}});
    Json& dispatch = json["dispatches"].back();
    for (const auto& [binding, bytes] : windows) {
      dispatch["windows"].push_back({{"binding", binding}, {"offset", bytes.first}, {"bytes", bytes.count}});
    }
    if (grid) {
      dispatch["workgroups"] = *grid;
    }
  }
  const auto place_json = [](Transfer::Place place) { return Json{{"buffer", place.slice}, {"offset", place.offset}}; };
  for (const auto& [target, source, bytes, word, stage] : plan.transfers) {
    json["transfers"].push_back({{"to", place_json(target)},
                                 {source ? "copy_from" : "fill_with", source ? place_json(*source) : Json(word)},
                                 {"bytes", bytes},
                                 {"stage", stage}});
  }
  return json;
}

}  // namespace

std::uint64_t Dice::between(std::uint64_t least, std::uint64_t most) {
  state_ += 0x9e3779b9;
  return least + mix(state_) % (most - least + 1);
}

std::vector<std::string> suite_cases(Suite suite, std::uint32_t seed) {
  std::vector<std::string> ids;
  Dice dice(seed);
  for (const Kernel& kernel : all_kernels()) {
    std::vector<std::string> cases = kernel.quick;
    if (suite >= Suite::kStandard) {
      cases.insert(cases.end(), kernel.standard.begin(), kernel.standard.end());
    }
    for (int i = 0; suite == Suite::kFull && kernel.draw && i < kSweptCasesPerKernel; ++i) {
      cases.push_back(kernel.draw(dice));
    }
    for (const std::string& parameters : cases) {
      const Case parsed(parameters.empty() ? kernel.name : kernel.name + "/" + parameters);
      if (std::ranges::find(ids, parsed.id()) == ids.end()) {
        ids.push_back(parsed.id());
      }
    }
  }
  return ids;
}

std::vector<CalibrationGrid> calibration_grids(bool software_device) {
  std::vector<CalibrationGrid> all;
  for (const Kernel& kernel : all_kernels()) {
    const auto to_id = [&](const std::string& parameters) { return Case(kernel.name + "/" + parameters).id(); };
    for (CalibrationGrid& grid : kernel.calibration ? kernel.calibration(software_device) : decltype(all)()) {
      std::ranges::transform(grid.cases, grid.cases.begin(), to_id);
      std::ranges::transform(grid.largest, grid.largest.begin(), to_id);
      all.push_back(std::move(grid));
    }
  }
  // Among equals, the families with the most cases are those whose picks depend most on the shape.
  std::ranges::stable_sort(
      all, {}, [](const CalibrationGrid& grid) { return std::pair(grid.priority, -std::ssize(grid.cases)); });
  return all;
}

CaseInfo describe_case(std::string_view id) {
  const Case parsed(id);
  return {parsed.id(), Parameters(id).kernel(), parsed.problem().family, parsed.size(), parsed.problem().pick_shape};
}

std::vector<Result> planned_results(std::string_view case_id, const Capabilities& capabilities, bool beyond_limits) {
  return Case(case_id).planned_results(capabilities, beyond_limits);
}

std::vector<std::string> smaller_cases(std::string_view case_id) {
  const std::string id = Case(case_id).id();
  std::vector<std::string> smaller;
  for (const std::uint64_t part_to_drop : {2, 8}) {
    for (auto start = id.find_first_of("=x"); start != std::string::npos; start = id.find_first_of("=x", start + 1)) {
      const auto end = std::min(id.find_first_not_of("0123456789", start + 1), id.size());
      const std::uint64_t number = end > start + 1 ? std::stoull(id.substr(start + 1)) : 0;
      if (number == 0) {
        continue;
      }
      const auto less = std::to_string(number - ceil_div(number, part_to_drop));
      try {
        const Case candidate(id.substr(0, start + 1) + less + id.substr(end));
        if (std::ranges::find(smaller, candidate.id()) == smaller.end()) {
          smaller.push_back(candidate.id());
        }
      } catch (const InputError&) {
        continue;  // The kernel has no such shape.
      }
    }
  }
  return smaller;
}

std::map<std::string, std::string> reproduction_files(const Result& result, const Capabilities& capabilities) {
  const Case parsed(result.case_id);
  const Variant variant = parsed.variant(result.variant, capabilities, true);
  if (!variant.unsupported.empty()) {
    throw InputError(result.id() + " never ran: " + variant.unsupported);
  }
  const Plan plan = variant.plan(tuning_or_first(variant, result.tuning));
  std::map<std::string, std::string> files{{"plan.json", dump_json(plan_json(plan), 2) + '\n'}};
  for (const Dispatch& dispatch : plan.dispatches) {
    std::string name = dispatch.program.shader + ".spv";
    std::ranges::replace(name, '/', '-');
    const auto code = spirv_of(dispatch.program);
    files[name].assign(reinterpret_cast<const char*>(code.data()), code.size_bytes());
  }
  return files;
}

}  // namespace vkvet
