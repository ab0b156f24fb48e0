// Reads what a driver says of a pipeline (VK_KHR_pipeline_executable_properties) into our own names.

#include <algorithm>

#include "base/core/strings.hpp"
#include "compute/vulkan/state.hpp"

namespace vkvet {
namespace {

struct DriverStatistic {
  std::string_view name;  // In lower case.
  ShaderStatistics::Figure ShaderStatistics::* member;
};

constexpr auto kDriverStatistics = std::to_array<DriverStatistic>({
    // RADV
    {"spilled vgprs", &ShaderStatistics::spills},
    {"vgprs", &ShaderStatistics::registers},
    {"spilled sgprs", &ShaderStatistics::scalar_spills},
    {"sgprs", &ShaderStatistics::scalar_registers},
    {"lds size", &ShaderStatistics::shared_bytes},
    {"scratch size", &ShaderStatistics::scratch_bytes},
    {"subgroups per simd", &ShaderStatistics::occupancy},
    {"instructions", &ShaderStatistics::instructions},
    // ANV, where it differs. The first two are its names up to Mesa 25.0 at least.
    {"spill count", &ShaderStatistics::spills},
    {"instruction count", &ShaderStatistics::instructions},
    {"spills", &ShaderStatistics::spills},
    {"max live registers", &ShaderStatistics::registers},
    {"workgroup memory size", &ShaderStatistics::shared_bytes},
    {"scratch memory size", &ShaderStatistics::scratch_bytes},
    // NVK
    {"spills to memory", &ShaderStatistics::spills},
    {"number of gprs", &ShaderStatistics::registers},
    {"slm size", &ShaderStatistics::scratch_bytes},
    {"max warps/sm", &ShaderStatistics::occupancy},
    // Turnip, which counts all stores to private memory as one figure.
    {"stp count", &ShaderStatistics::spills},
    {"registers used", &ShaderStatistics::registers},
    {"max waves per core", &ShaderStatistics::occupancy},
    // NVIDIA's own driver
    {"register count", &ShaderStatistics::registers},
    {"shared memory size", &ShaderStatistics::shared_bytes},
});

std::optional<std::uint64_t> whole_number(const vk::PipelineExecutableStatisticKHR& statistic) {
  using enum vk::PipelineExecutableStatisticFormatKHR;
  if (statistic.format == eUint64) {
    return statistic.value.u64;
  }
  return statistic.format == eInt64 && statistic.value.i64 >= 0 ? std::optional<std::uint64_t>(statistic.value.i64)
                                                                : std::nullopt;
}

}  // namespace

ShaderStatistics Gpu::State::statistics_of(vk::Pipeline pipeline) const try {
  ShaderStatistics statistics;
  const std::size_t executables =
      has_statistics ? device.getPipelineExecutablePropertiesKHR({.pipeline = pipeline}).size() : 0;
  if (executables == 0) {
    return statistics;
  }
  for (const auto& reported : device.getPipelineExecutableStatisticsKHR({.pipeline = pipeline})) {
    const std::string name = lower_case(reported.name.data());
    if (const auto* known = std::ranges::find(kDriverStatistics, name, &DriverStatistic::name);
        known != kDriverStatistics.end()) {
      statistics.*known->member = whole_number(reported);
    }
  }
  return statistics;
} catch (const vk::SystemError&) {
  return {};  // The pipeline is as good without them.
}

}  // namespace vkvet
