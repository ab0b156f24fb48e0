#include "quirks/matching/architecture.hpp"

#include <algorithm>
#include <array>

#include "base/core/strings.hpp"
#include "quirks/model/driver.hpp"

namespace vkvet {
namespace {

constexpr std::array<std::string_view, 12> kNames{"gcn", "rdna1", "rdna2", "rdna3",      "rdna4",  "pre-xe",
                                                  "xe1", "xe2",   "xe3",   "pre-turing", "turing", "post-turing"};

// Sets of architectures: a bit for each of kNames.
enum Set : unsigned {
  kGcn = 1U << 0,
  kRdna1 = 1U << 1,
  kRdna2 = 1U << 2,
  kRdna3 = 1U << 3,
  kRdna4 = 1U << 4,
  kPreXe = 1U << 5,
  kXe1 = 1U << 6,
  kXe2 = 1U << 7,
  kXe3 = 1U << 8,
  kPreTuring = 1U << 9,
  kTuring = 1U << 10,
  kPostTuring = 1U << 11,
  kAmd = kGcn | kRdna1 | kRdna2 | kRdna3 | kRdna4,
  kIntel = kPreXe | kXe1 | kXe2 | kXe3,
  kNvidia = kPreTuring | kTuring | kPostTuring,
  kAny = kAmd | kIntel | kNvidia,
};

struct Sign {
  unsigned architectures = 0;
  std::string_view globs;  // Separated by |.
};

// PCI device ids, as four hexadecimal digits.
constexpr Sign kIds[]{
    {kGcn, "66*|67*|68*|69*|6fdf|130*|131*|15d8|15dd|15e7|1636|1638|164c|98*"},
    {kRdna1, "731*|734*|736*"},
    {kRdna2, "73a*|73b*|73c*|73d*|73e*|73f*|742*|743*|13c0|1435|1506|163f|164d|164e|1681"},
    {kRdna3, "744*|745*|746*|747*|748*|749*|1114|150e|1586|15bf|15c8|1900|1901"},
    {kRdna4, "755*|759*"},
    {kPreXe, "01*|04*|0a*|0c*|0d*|0f*|16*|19*|22*|31*|3e*|45*|4e*|59*|5a*|87*|8a*|9b*"},
    {kXe1, "46*|49*|4c*|56*|7d*|9a*|a7*"},
    {kXe2, "64*|e2*"},
    {kXe3, "b0*"},
    {kTuring, "1e*|1f*|218*|219*|21a*|21b*|21c*|21d*"},
    {kPreTuring, "0*|1*"},
    {kPostTuring, "2*"},
};

// The first that fits speaks, so the chip's name comes before the product's.
constexpr Sign kDeviceNames[]{
    {kRdna4, "*GFX12*|*RX 90*|*AI PRO R9*"},
    {kRdna3,
     "*NAVI3*|*GFX11*|*PHOENIX*|*STRIX*|*RX 76*|*RX 77*|*RX 78*|*RX 79*|*PRO W7*|* 740M*|* 760M*|* 780M*|"
     "* 840M*|* 860M*|* 880M*|* 890M*|* 8050S*|* 8060S*"},
    {kRdna2,
     "*NAVI2*|*VANGOGH*|*REMBRANDT*|*RAPHAEL*|*RX 6300*|*RX 6400*|*RX 6450*|*RX 65*0*|*RX 66*0*|*RX 67*0*|*RX 68*0*|"
     "*RX 69*0*|*PRO W6*|* 610M*|* 660M*|* 680M*"},
    {kRdna1, "*NAVI1*|*RX 5300*|*RX 5500*|*RX 5600*|*RX 5700*"},
    {kGcn, "*POLARIS*|*VEGA*|*Vega*|*RENOIR*|*RAVEN*|*Radeon VII*|*Radeon R9 *|*RX 4*|*RX 5*|*RX 640*"},
    {kXe3, "*(PTL)*|*Arc(*) B3*"},
    {kXe2, "*(BMG*|*(LNL)*|*Arc(*) B5*|*Arc(*) Pro B*|*Arc(*) 130V*|*Arc(*) 140V*"},
    {kXe1,
     "*(DG1)*|*(DG2)*|*(TGL*|*(RKL*|*(ADL*|*(RPL*|*(MTL)*|*(ARL)*|*Arc(*) A*|*Arc(*) Pro A*|*Arc(*) 130T*|"
     "*Arc(*) 140T*|*Iris(R) Xe*|*UHD Graphics 7*"},
    {kPreXe, "*HD Graphics 4*|*HD Graphics 5*|*HD Graphics 6*|*Iris(R) Plus*"},
    {kTuring, "*GeForce RTX 20*|*GTX 16*|*Quadro RTX*|*Tesla T4*|*TITAN RTX*"},
    {kPreTuring, "*GTX *|*Tesla K*|*Tesla M*|*Tesla P*|*Tesla V*"},
    {kPostTuring, "*GeForce RTX *|*RTX A*|*RTX PRO*|* Ada *|*A100*|*H100*|*H200*"},
};

unsigned look_up(std::span<const Sign> signs, unsigned among, std::string_view text) {
  const auto sign = std::ranges::find_if(signs, [&](const Sign& s) {
    return (s.architectures & among) != 0 &&
           std::ranges::any_of(split(s.globs, '|'), [&](auto glob) { return matches_glob(glob, text); });
  });
  return sign != signs.end() ? sign->architectures : among;
}

unsigned amd_by_properties(const Capabilities& capabilities) {
  const auto least = capabilities.limit("minSubgroupSize");
  if (capabilities.limit("maxSubgroupSize") != 64U || (least != 32U && least != 64U)) {
    return kAmd;
  }
  if (least == 64U) {
    return kGcn;
  }
  const auto wavefronts = capabilities.limit("wavefrontsPerSimd");
  if (wavefronts == 20U) {
    return kRdna1;
  }
  const auto mixed_dot = capabilities.limit("integerDotProduct4x8BitPackedMixedSignednessAccelerated");
  if (mixed_dot == 1U) {
    return kRdna3 | kRdna4;
  }
  return kRdna2 | (wavefronts ? 0U : kRdna1) | (mixed_dot ? 0U : kRdna3 | kRdna4);
}

unsigned intel_by_properties(const Capabilities& capabilities) {
  const auto least = capabilities.limit("minSubgroupSize");
  if (least != 8U) {
    return least == 16U ? kXe2 | kXe3 : kIntel;
  }
  const auto dot = capabilities.limit("integerDotProduct4x8BitPackedSignedAccelerated");
  if (!dot) {
    return kPreXe | kXe1;
  }
  return dot == 1U ? kXe1 : kPreXe;
}

// Not by whether cooperative matrices are advertised, which depends on the driver's age.
unsigned nvidia_by_properties(const Capabilities& capabilities) {
  const auto warps = capabilities.limit("shaderWarpsPerSM");
  if (warps == 32U) {
    return kTuring;
  }
  if (warps == 48U) {
    return kPostTuring;
  }
  return warps ? kPreTuring | kPostTuring : kNvidia;
}

unsigned by_vendor(const Device& device) {
  const auto vendor = vendor_of(device);
  if (vendor == 0x1002U) {
    return kAmd;
  }
  if (vendor == 0x8086U) {
    return kIntel;
  }
  if (vendor == 0x10deU) {
    return kNvidia;
  }
  return vendor ? 0U : kAny;
}

}  // namespace

std::span<const std::string_view> architecture_names() { return kNames; }

std::vector<std::string_view> possible_architectures(const Device& device, const Capabilities& capabilities) {
  unsigned possible = by_vendor(device);
  // A weaker sign only narrows what the stronger ones leave.
  const auto narrow = [&](unsigned to) { possible = (possible & to) != 0 ? possible & to : possible; };
  if (possible != kAny) {
    if (device.device_id && *device.device_id != 0 && *device.device_id <= 0xffff) {
      narrow(look_up(kIds, possible, format_digits(*device.device_id, 4, 16)));
    }
    // MoltenVK's subgroup sizes are Metal's, not the hardware's.
    if (driver_name(device) != "moltenvk") {
      narrow(amd_by_properties(capabilities) | intel_by_properties(capabilities) | nvidia_by_properties(capabilities));
    }
  }
  narrow(look_up(kDeviceNames, possible, device.name));
  std::vector<std::string_view> names;
  for (std::size_t i = 0; i < kNames.size(); ++i) {
    if ((possible >> i & 1U) != 0) {
      names.push_back(kNames[i]);
    }
  }
  return names;
}

}  // namespace vkvet
