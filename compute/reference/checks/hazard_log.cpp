#include "compute/reference/checks/hazard_log.hpp"

#include <algorithm>

#include "compute/reference/machine/refusals.hpp"

namespace vkvet::reference {

HazardLog::HazardLog(const Program& program) : program_(&program), by_origin_(program.undefined_sources.size()) {}

Doubt HazardLog::note(HazardKind kind, const Instruction& site, const Workgroup& workgroup,
                      const std::function<Details()>& details) {
  const auto [entry, is_new] = origins_.try_emplace({kind, site.index}, static_cast<Origin>(by_origin_.size()));
  if (is_new) {
    if (entry->second > kLastOrigin) {
      throw Undecided("the shader has too many hazards to follow");
    }
    Details found = details();
    by_origin_.emplace_back(Hazard{.kind = kind,
                                   .instruction = program_->module->describe(site),
                                   .variable = std::move(found.variable),
                                   .workgroup = workgroup.id(),
                                   .invocations = std::move(found.invocations),
                                   .what = std::move(found.what)});
  }
  return undefined_by(entry->second);
}

void HazardLog::note_harmful(HazardKind kind, const Instruction& site, const Workgroup& workgroup,
                             const std::function<Details()>& details) {
  by_origin_[origin_of(note(kind, site, workgroup, details))]->harmful = true;
}

void HazardLog::note_harm(Doubt doubt, const Workgroup& workgroup, std::optional<std::uint32_t> lane,
                          const std::function<std::string()>& consequence) {
  std::optional<Hazard>& hazard = by_origin_.at(origin_of(doubt));
  if (!hazard) {
    const UndefinedSource& source = program_->undefined_sources[origin_of(doubt)];
    hazard = {.kind = HazardKind::kUndefinedValue,
              .instruction = program_->module->describe(*source.site),
              .variable = source.variable,
              .workgroup = workgroup.id(),
              .invocations = lane ? std::vector{*lane} : std::vector<std::uint32_t>(),
              .what = source.what};
  }
  if (!hazard->harmful) {
    hazard->harmful = true;
    hazard->consequence = consequence();
  }
}

void merge_hazard(std::vector<Hazard>& hazards, const Hazard& hazard) {
  const auto known = std::ranges::find_if(hazards, [&](const Hazard& other) {
    return other.kind == hazard.kind && other.instruction == hazard.instruction;
  });
  if (known == hazards.end()) {
    hazards.push_back(hazard);
  } else if (hazard.harmful && !known->harmful) {
    *known = hazard;
  }
}

void HazardLog::add_to(std::vector<Hazard>& hazards) const {
  for (const std::optional<Hazard>& hazard : by_origin_) {
    if (hazard) {
      merge_hazard(hazards, *hazard);
    }
  }
}

}  // namespace vkvet::reference
