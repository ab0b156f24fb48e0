#pragma once

// The makers of GPUs, and what a device's name says of its maker.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace vkvet {

// Values of vendorID.
inline constexpr std::uint32_t kAmdVendor = 0x1002;
inline constexpr std::uint32_t kAppleVendor = 0x106b;
inline constexpr std::uint32_t kArmVendor = 0x13b5;
inline constexpr std::uint32_t kBroadcomVendor = 0x14e4;
inline constexpr std::uint32_t kGoogleVendor = 0x1ae0;
inline constexpr std::uint32_t kImaginationVendor = 0x1010;
inline constexpr std::uint32_t kIntelVendor = 0x8086;
inline constexpr std::uint32_t kMesaVendor = 0x10005;
inline constexpr std::uint32_t kNvidiaVendor = 0x10de;
inline constexpr std::uint32_t kQualcommVendor = 0x5143;
inline constexpr std::uint32_t kSamsungVendor = 0x144d;

// A device's name in lower case and without its trademark signs, which each driver and each person writes differently:
// "Intel(R) Arc(TM) A750" becomes "intel arc a750".
std::string plain_name(std::string_view device_name);

// The vendor whose name or brand is in the device's name.
std::optional<std::uint32_t> vendor_named(std::string_view device_name);

// Whether the text fits one of the globs, which are separated by |.
bool matches_any_glob(std::string_view globs, std::string_view text);

}  // namespace vkvet
