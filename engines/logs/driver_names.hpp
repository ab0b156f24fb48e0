#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace vkvet {

// The VkDriverId of the driver that puts this in driverName, which is all that most logs say of it. A name that was
// cut short counts if only one driver's begins so.
std::optional<std::uint32_t> driver_calling_itself(std::string_view driver_name);

}  // namespace vkvet
