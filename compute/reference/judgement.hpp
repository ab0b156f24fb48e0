#pragma once

// Judges what a driver wrote in a dispatch, by what the reference writes. See docs/reference.md.

#include "compute/reference/execution.hpp"

namespace vkvet::reference {

enum class Finding { kAgrees, kDriverFault, kShaderFault, kUndecided };

// In the order of Finding.
inline constexpr std::array<std::string_view, 4> kFindingNames{"agrees", "driver_fault", "shader_fault", "undecided"};

constexpr std::string_view to_string(Finding finding) { return kFindingNames.at(static_cast<std::size_t>(finding)); }

// A value that no conforming device could have written.
struct Difference {
  std::optional<WorkgroupId> workgroup;  // Nothing for bytes that no workgroup should have changed.
  std::size_t buffer = 0;
  std::uint64_t offset = 0;
  std::string expected;  // "1.5 within 2.4e-07", or "0x0000002a"
  std::string actual;
  // Set for a lost value, which lies inside its bound: a distance that it exceeds, and that a computed one keeps to.
  std::optional<float> tolerance;
};

// A value is a float, or up to a word of other bits.
struct Tally {
  std::uint64_t agreeing = 0;
  // Legal, but too far from the reference's for that to mean much: its bound is wide, or it has none.
  std::uint64_t undecided = 0;
  std::uint64_t wrong = 0;

  std::uint64_t total() const { return agreeing + undecided + wrong; }
};

struct Judgement {
  Finding finding = Finding::kUndecided;
  std::string detail;                    // The reason, in a sentence.
  std::optional<Difference> difference;  // The first, of a driver's fault.
  // Of an undecided one: a workgroup with a value that looks like garbage, though its bound is wide enough for that.
  std::optional<WorkgroupId> suspect;
  Tally values;
  std::vector<Hazard> hazards;  // The harmful ones first.
};

// The contents of each of the dispatch's buffers after a driver ran it. One that no shader writes may be left empty.
using BuffersAfter = std::span<const std::span<const std::byte>>;

// Before it blames the driver it tries each subgroup size that the driver was free to choose, and another layout of
// matrix elements. Each try has the whole budget. Throws InputError as execute() does, and if a buffer that the shader
// writes has another size afterwards.
Judgement judge(const Shader& shader, const Dispatch& dispatch, const Capabilities& capabilities,
                std::span<const WorkgroupId> workgroups, BuffersAfter after, const Budget& budget = {});

}  // namespace vkvet::reference
