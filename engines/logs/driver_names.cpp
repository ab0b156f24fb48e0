#include "engines/logs/driver_names.hpp"

#include <algorithm>

#include "quirks/model/driver.hpp"

namespace vkvet {
namespace {

struct DriverName {
  std::string_view own;   // Its driverName.
  std::string_view ours;  // From driver_names().
};

constexpr DriverName kDriverNames[]{
    {"AMD proprietary driver", "amd"},
    {"AMD open-source driver", "amdvlk"},
    {"radv", "radv"},
    {"NVIDIA", "nvidia"},
    {"Intel Corporation", "intel-windows"},
    {"Intel open-source Mesa driver", "anv"},
    {"Qualcomm Technologies Inc. Adreno Vulkan Driver", "qualcomm"},
    {"PowerVR Rogue Vulkan Driver", "imagination"},
    {"SwiftShader driver", "swiftshader"},
    {"llvmpipe", "lavapipe"},
    {"MoltenVK", "moltenvk"},
    {"turnip Mesa driver", "turnip"},
    {"V3DV Mesa", "v3dv"},
    {"panvk", "panvk"},
    {"Samsung Proprietary driver", "samsung"},
    {"venus", "venus"},
    {"Dozen", "dozen"},
    {"NVK", "nvk"},
    {"Honeykrisp", "honeykrisp"},
    {"KosmicKrisp", "kosmickrisp"},
};

// Fewer letters could as well begin the name of a chip.
constexpr std::size_t kLeastCutLetters = 5;

}  // namespace

std::optional<std::uint32_t> driver_calling_itself(std::string_view driver_name) {
  // Arm's driver takes the name of the GPU.
  if (driver_name.starts_with("Mali-")) {
    return driver_id_named("mali");
  }
  const auto fits = [&](const DriverName& name) {
    return name.own == driver_name || (driver_name.size() >= kLeastCutLetters && name.own.starts_with(driver_name));
  };
  if (std::ranges::count_if(kDriverNames, fits) != 1) {
    return std::nullopt;
  }
  return driver_id_named(std::ranges::find_if(kDriverNames, fits)->ours);
}

}  // namespace vkvet
