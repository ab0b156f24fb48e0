#pragma once

// Vulkan's numbers and names, as people would say them.

#include <cstdint>
#include <string>
#include <string_view>

namespace vkvet {

// "AMD". For a vendorID that is not known, its hexadecimal digits.
std::string vendor_title(std::uint32_t vendor_id);

// "Largest buffer" for "maxBufferSize". A limit that has no plain name keeps its own.
std::string_view limit_title(std::string_view limit);

// "4 GiB", "4 GiB - 4 B", "65,535". A size just short of a round one is not rounded, since the difference matters.
std::string format_limit(std::string_view limit, std::uint64_t value);

// "1,234,567".
std::string grouped_digits(std::uint64_t number);

}  // namespace vkvet
