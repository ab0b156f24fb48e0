#include "quirks/model/vendor.hpp"

#include <algorithm>

#include "base/core/strings.hpp"

namespace vkvet {
namespace {

struct Brand {
  std::uint32_t vendor = 0;
  std::string_view globs;  // Of plain_name().
};

// The first row that fits speaks: Intel's Kaby Lake G has a Radeon, and Samsung's Xclipse is derived from one.
constexpr Brand kBrands[]{
    {kMesaVendor, "*llvmpipe*|*lavapipe*"},
    {kGoogleVendor, "*swiftshader*"},
    {kSamsungVendor, "*xclipse*"},
    {kNvidiaVendor, "*nvidia*|*geforce*|*quadro*|*tesla *|rtx *|gtx *"},
    {kAmdVendor, "*radeon*|amd *|*(amd *|*radv *|rx *"},
    {kIntelVendor, "*intel*|arc *|iris *|uhd *"},
    {kQualcommVendor, "*adreno*|*qualcomm*"},
    {kArmVendor, "*mali-*|*mali g*|*immortalis*"},
    {kAppleVendor, "*apple *"},
    {kImaginationVendor, "*powervr*"},
    {kBroadcomVendor, "v3d *"},
};

}  // namespace

std::string plain_name(std::string_view device_name) {
  std::string name = lower_case(device_name);
  for (const std::string_view sign : {"(r)", "(tm)", "\xc2\xae", "\xe2\x84\xa2"}) {
    for (std::size_t at = name.find(sign); at != std::string::npos; at = name.find(sign, at)) {
      name.replace(at, sign.size(), " ");
    }
  }
  const auto repeated = std::ranges::unique(name, [](char a, char b) { return a == ' ' && b == ' '; });
  name.erase(repeated.begin(), repeated.end());
  return std::string(trimmed(name));
}

std::optional<std::uint32_t> vendor_named(std::string_view device_name) {
  const std::string name = plain_name(device_name);
  const auto* brand =
      std::ranges::find_if(kBrands, [&](const Brand& row) { return matches_any_glob(row.globs, name); });
  return brand != std::end(kBrands) ? std::optional(brand->vendor) : std::nullopt;
}

bool matches_any_glob(std::string_view globs, std::string_view text) {
  return std::ranges::any_of(split(globs, '|'), [&](std::string_view glob) { return matches_glob(glob, text); });
}

}  // namespace vkvet
