// Instructions in which each lane takes the value of another: broadcasts, shuffles, rotations and quads.

#include "compute/reference/instructions/arithmetic/integer_math.hpp"
#include "compute/reference/instructions/instruction_set.hpp"
#include "compute/reference/instructions/subgroups/subgroup.hpp"

namespace vkvet::reference {
namespace {

// All of these count within the subgroup.
struct Request {
  std::uint64_t lane = 0;
  std::uint64_t selector = 0;  // The instruction's index, mask, delta or direction.
  std::uint64_t first_active = 0;
  std::uint64_t cluster_size = 0;
};

using SourceOf = std::uint64_t (*)(const Request&);

void exchange(const Subgroup& subgroup, const Instruction& site, SourceOf source_of, std::uint32_t cluster_size) {
  const std::uint32_t first = subgroup.first_lane();
  for (const std::uint32_t lane : subgroup.active()) {
    const LaneValue selector = subgroup.operand(1, lane);
    const std::uint64_t source = source_of({.lane = lane - first,
                                            .selector = selector.bits,
                                            .first_active = subgroup.active().front() - first,
                                            .cluster_size = cluster_size});
    const auto source_lane = static_cast<std::uint32_t>(first + source);
    LaneValue value;
    if (source < subgroup.size() && subgroup.workgroup().active().contains(source_lane)) {
      value = subgroup.operand(0, source_lane);
    } else {
      value.doubt = subgroup.workgroup().announce_inactive_lane(site, lane, static_cast<std::uint32_t>(source));
    }
    value.doubt = selector.doubt != kExact ? worse(value.doubt, selector.doubt) : value.doubt;
    subgroup.set_result(lane, value);
  }
}

InstructionSet::Handler translation_of(SourceOf source_of) {
  return [source_of](Translator& translator, const Instruction& instruction) {
    const Scalar selector = instruction.operands.size() > 2
                                ? translator.scalar(instruction[2])
                                : integer_constant(translator.builder(), ScalarType::kInt32, 0);
    const std::uint32_t cluster_size =
        instruction.operands.size() > 3 ? translator.constant(instruction[3]) : translator.program().subgroup_size;
    const auto body = [site = &instruction, source_of, cluster_size](const Subgroup& subgroup) {
      exchange(subgroup, *site, source_of, std::max(cluster_size, 1U));
    };
    Scalars results;
    for (const Scalar& component : translator.scalars(instruction[1])) {
      // As a 32-bit float the value keeps its doubt whole, in whichever form that is.
      const ScalarType carrier = is_64_bit(component.type) ? component.type : ScalarType::kF32;
      Scalar result =
          for_each_subgroup(translator, {{carrier, component.low, component.high}, selector}, carrier, body);
      result.type = component.type;
      results.push_back(result);
    }
    translator.define(instruction, results);
  };
}

}  // namespace

void add_subgroup_exchanges(InstructionSet& set) {
  constexpr std::uint64_t kQuad = 4;
  const SourceOf named = [](const Request& request) { return request.selector; };
  set.add(Op::OpGroupNonUniformBroadcast, translation_of(named));
  set.add(Op::OpGroupNonUniformShuffle, translation_of(named));
  set.add(Op::OpGroupNonUniformBroadcastFirst,
          translation_of([](const Request& request) { return request.first_active; }));
  set.add(Op::OpGroupNonUniformShuffleXor,
          translation_of([](const Request& request) { return request.lane ^ request.selector; }));
  set.add(Op::OpGroupNonUniformShuffleUp,
          translation_of([](const Request& request) { return request.lane - request.selector; }));
  set.add(Op::OpGroupNonUniformShuffleDown,
          translation_of([](const Request& request) { return request.lane + request.selector; }));
  set.add(Op::OpGroupNonUniformRotateKHR, translation_of([](const Request& request) {
            const std::uint64_t cluster = request.lane / request.cluster_size * request.cluster_size;
            return cluster + (request.lane + request.selector) % request.cluster_size;
          }));
  set.add(Op::OpGroupNonUniformQuadBroadcast, translation_of([](const Request& request) {
            return request.selector < kQuad ? request.lane / kQuad * kQuad + request.selector : ~std::uint64_t{0};
          }));
  set.add(Op::OpGroupNonUniformQuadSwap,
          translation_of([](const Request& request) { return request.lane ^ (request.selector + 1); }));
}

}  // namespace vkvet::reference
