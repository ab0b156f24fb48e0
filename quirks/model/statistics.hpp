#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>

namespace vkvet {

// What a driver's compiler made of one shader. Drivers name these figures differently, and rename them between
// versions; these names hold. A figure is empty where the driver does not tell it, and compares only within one driver.
struct ShaderStatistics {
  using Figure = std::optional<std::uint64_t>;

  std::string shader;
  double compile_ms = 0;  // Short if the driver found it in its cache.
  Figure spills;          // Of the registers that each lane has, to memory.
  Figure registers;
  Figure scalar_spills;  // These two are of the registers that a subgroup shares.
  Figure scalar_registers;
  Figure shared_bytes;
  Figure scratch_bytes;
  Figure occupancy;  // How many subgroups a core can hold at once.
  Figure instructions;

  bool operator==(const ShaderStatistics&) const = default;
};

struct ShaderFigure {
  // How the figures of several shaders make that of their result.
  enum class Total { kSum, kLargest, kSmallest };

  const char* name;
  ShaderStatistics::Figure ShaderStatistics::* member;
  Total total;
};

inline constexpr std::array<ShaderFigure, 8> kShaderFigures{{
    {"spills", &ShaderStatistics::spills, ShaderFigure::Total::kSum},
    {"registers", &ShaderStatistics::registers, ShaderFigure::Total::kLargest},
    {"scalar_spills", &ShaderStatistics::scalar_spills, ShaderFigure::Total::kSum},
    {"scalar_registers", &ShaderStatistics::scalar_registers, ShaderFigure::Total::kLargest},
    {"shared_bytes", &ShaderStatistics::shared_bytes, ShaderFigure::Total::kLargest},
    {"scratch_bytes", &ShaderStatistics::scratch_bytes, ShaderFigure::Total::kLargest},
    {"occupancy", &ShaderStatistics::occupancy, ShaderFigure::Total::kSmallest},
    {"instructions", &ShaderStatistics::instructions, ShaderFigure::Total::kSum},
}};

// All the shaders of a result as one, named after the one that spills most.
ShaderStatistics total_of(std::span<const ShaderStatistics> shaders);

}  // namespace vkvet
