#pragma once

#include "compute/reference/instructions/arithmetic/lane_value.hpp"
#include "compute/reference/lowering/translator.hpp"
#include "compute/reference/machine/workgroup.hpp"

namespace vkvet::reference {

// One subgroup, as an instruction that mixes its lanes sees it.
class Subgroup {
 public:
  Subgroup(Workgroup& workgroup, const Step& step, std::span<const Scalar> operands, ScalarType result,
           std::uint32_t first_lane, LaneList active)
      : workgroup_(&workgroup),
        step_(&step),
        operands_(operands),
        result_(result),
        first_(first_lane),
        active_(active) {}

  std::uint32_t size() const { return workgroup_->program().subgroup_size; }
  // Lanes are numbered within the workgroup.
  std::uint32_t first_lane() const { return first_; }
  LaneList active() const { return active_; }
  const Workgroup& workgroup() const { return *workgroup_; }

  LaneValue operand(std::size_t index, std::uint32_t lane) const;
  void set_result(std::uint32_t lane, LaneValue value) const;
  void set_all_results(LaneValue value) const;

 private:
  Workgroup* workgroup_;
  const Step* step_;
  std::span<const Scalar> operands_;
  ScalarType result_;
  std::uint32_t first_;
  LaneList active_;
};

// Emits a step that calls `body` for each subgroup with an active lane. The body sets the results of those lanes.
Scalar for_each_subgroup(Translator& translator, const Scalars& operands, ScalarType result,
                         std::function<void(const Subgroup&)> body);

}  // namespace vkvet::reference
