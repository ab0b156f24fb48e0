#pragma once

#include <array>
#include <string>
#include <string_view>
#include <vector>

#include "compute/reference/dispatch.hpp"

namespace vkvet::reference {

enum class HazardKind { kRace, kOutOfBounds, kDivergence, kInactiveLane, kUndefinedValue, kInvalidUse };

// In the order of HazardKind.
inline constexpr std::array<std::string_view, 6> kHazardNames{"race",          "out_of_bounds",   "divergence",
                                                              "inactive_lane", "undefined_value", "invalid_use"};

constexpr std::string_view to_string(HazardKind kind) { return kHazardNames.at(static_cast<std::size_t>(kind)); }

// A place where a shader does what the specification leaves undefined. The details are those of its first occurrence.
struct Hazard {
  HazardKind kind = HazardKind::kUndefinedValue;
  bool harmful = false;     // False if it changed no result: two writes of one value, or a load that nothing used.
  std::string instruction;  // "OpLoad %57 in main", with the source line if the shader has one.
  std::string variable;     // May be empty.
  WorkgroupId workgroup{};
  std::vector<std::uint32_t> invocations;  // Local invocation indices.
  std::string what;                        // "reads byte 4096 of 4096"
  std::string consequence;                 // "the value is stored at byte 12 of buffer 1". May be empty.
};

// All of it in a sentence.
std::string describe(const Hazard& hazard);

// "(3, 0, 0)"
std::string describe(const WorkgroupId& workgroup);

}  // namespace vkvet::reference
