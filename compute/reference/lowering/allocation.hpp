#pragma once

#include "compute/reference/machine/program.hpp"

namespace vkvet::reference {

struct VirtualRegister {
  bool is_constant = false;
  std::uint32_t bits = 0;
  Doubt doubt = kExact;
};

struct StepRange {
  std::uint32_t first = 0;
  std::uint32_t end = 0;
};

// A routine whose steps still name virtual registers.
struct DraftRoutine {
  std::vector<Step> steps;
  std::vector<std::uint32_t> label_positions;
  std::vector<StepRange> loops;
};

// Drops the steps whose results nothing uses, and packs the rest into few registers, so that they stay in the cache.
// Slots keep their numbers. Sets the program's routines, constants and register count.
void allocate_registers(std::vector<DraftRoutine> routines, const std::vector<VirtualRegister>& registers,
                        std::uint32_t slot_count, Program& program);

}  // namespace vkvet::reference
