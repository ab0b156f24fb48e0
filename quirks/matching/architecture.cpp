#include "quirks/matching/architecture.hpp"

#include <algorithm>
#include <array>
#include <bit>

#include "base/core/strings.hpp"
#include "quirks/model/driver.hpp"
#include "quirks/model/vendor.hpp"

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

// PCI device ids, as four hexadecimal digits. The first row that fits speaks. An id that no row has stays undecided,
// so the rows cover only the blocks that pci.ids, libdrm, Mesa or the kernel assign.
constexpr Sign kIds[]{
    // Navi 33 has one id, 73f0, in the block of Navi 23.
    {kRdna3, "73f0|744*|745*|746*|747*|748*|749*|1114|150e|1586|15bf|15c8|164f|1900|1901|1902"},
    {kRdna2, "73a*|73b*|73c*|73d*|73e*|73ff|742*|743*|13c0|1435|1506|163f|164d|164e|1681"},
    {kRdna1, "731*|734*|736*|13db|13e9|13f9|13fb|13fe"},
    {kRdna4, "755*|759*"},
    {kGcn, "66*|67*|68*|69*|6fdf|7300|130*|131*|15d8|15dd|15e7|15ff|1636|1638|164c|98*|9920|9924"},
    // The Instinct accelerators descend from GCN, and like it run subgroups of 64 only.
    {kGcn, "738*|740*|74a*|74b*|75a*|75b*"},
    {kPreXe, "01*|04*|0a*|0c*|0d*|0f*|16*|19*|1a8*|22*|31*|3e*|45*|4e*|59*|5a*|87*|8a*|9b*"},
    {kXe1, "46*|49*|4c*|56*|7d*|9a*|a7*|b640|0b6*|0bd*"},
    {kXe2, "64*|e2*"},
    {kXe3, "b0*|fd8*|d74*|d75*"},
    {kTuring, "1e*|1f*|218*|219*|21a*|21b*|21c*|21d*"},
    {kPreTuring, "0*|1*"},
    {kPostTuring, "2*|3*"},
};

// Globs of plain_name(). The first row that fits speaks, so a chip's name comes before a product's.
constexpr Sign kDeviceNames[]{
    {kRdna4, "*gfx12*|*navi4*|*navi 4*"},
    {kRdna3, "*gfx11*|*navi3*|*navi 3*|*phoenix*|*strix*|*krackan*"},
    {kRdna2, "*gfx103*|*navi2*|*navi 2*|*vangogh*|*rembrandt*|*raphael*|*mendocino*"},
    {kRdna1, "*gfx101*|*navi1*|*navi 1*|*bc-250*"},
    {kGcn,
     "*gfx9*|*polaris*|*vega*|*renoir*|*raven*|*cezanne*|*fiji*|*tonga*|*hawaii*|*bonaire*|*tahiti*|*pitcairn*|*oland*|"
     "*verde*|*carrizo*|*stoney*|*kaveri*|*kabini*"},
    {kRdna4, "*rx 90*|*ai pro r9*"},
    {kRdna3,
     "*rx 74*|*rx 76*|*rx 77*|*rx 78*|*rx 79*|*pro w7*|*pro v710*|* 740m*|* 760m*|* 780m*|* 820m*|* 840m*|* 860m*|"
     "* 880m*|* 890m*|* 8040s*|* 8050s*|* 8060s*"},
    {kRdna2,
     "*rx 6300*|*rx 6400*|*rx 6450*|*rx 65*0*|*rx 66*0*|*rx 67*0*|*rx 68*0*|*rx 69*0*|*pro w6*|*pro v620*|* 610m*|"
     "* 660m*|* 680m*|*custom gpu 0405*|*custom gpu 0932*"},
    {kRdna1, "*rx 5300*|*rx 5500*|*rx 5600*|*rx 5700*|*pro 5300*|*pro 5500*|*pro 5600*|*pro 5700*|*pro w5*|*pro v5*"},
    {kGcn, "*radeon vii*|*pro vii*|*radeon r5 *|*radeon r7 *|*radeon r9 *|*rx 4*|*rx 5*|*rx 640*|*pro wx*|*instinct*"},
    {kXe3, "*(ptl)*|*(wcl)*|*(nvl*|*arc b3*|*arc pro b3*"},
    {kXe2, "*(bmg*|*(lnl)*|*arc b5*|*arc pro b*|*arc*130v*|*arc*140v*"},
    {kPreXe, "*(jsl)*|*(ehl)*|*(icl*|*(cml*|*(whl*|*(cfl*|*(aml*|*(kbl*|*(glk*|*(apl*|*(bxt*|*(skl*|*(bdw*|*(hsw*"},
    {kXe1,
     "*(dg1)*|*(dg2)*|*(ats-m)*|*(tgl*|*(rkl*|*(adl*|*(rpl*|*(mtl)*|*(arl)*|*arc a*|*arc pro a*|*arc*130t*|*arc*140t*|"
     "*iris xe*|*uhd graphics 7*|*uhd 7*|*gpu flex*"},
    {kPreXe, "*hd graphics 4*|*hd graphics 5*|*hd graphics 6*|*hd graphics p*|*hd 5*|*hd 6*|*iris plus*|*iris pro*"},
    // The RTX 2050 and the MX570 are Ampere under Turing's numbers.
    {kPostTuring, "*rtx 2050*|*mx570*|*rtx 2000*"},
    {kTuring,
     "*rtx 20*|*gtx 16*|*quadro rtx*|*quadro t*|*nvidia t4*|*nvidia t6*|*nvidia t1*|*tesla t*|*titan rtx*|"
     "*mx450*|*mx550*"},
    {kPreTuring,
     "*gtx *|*geforce gt *|*geforce mx*|*tesla k*|*tesla m*|*tesla p*|*tesla v*|*quadro k*|*quadro m*|*quadro p*|"
     "*titan v*|*titan x*"},
    {kPostTuring,
     "*rtx *|*nvidia a1*|*nvidia a2*|*nvidia a3*|*nvidia a4*|*nvidia l4*|*a100*|*h100*|*h200*|*b200*|*gb10*|*orin*"},
};

// Which of the architectures in `among` the text points to; all of them if it fits no row.
unsigned look_up(std::span<const Sign> signs, unsigned among, std::string_view text) {
  const auto fits = [&](const Sign& sign) {
    return (sign.architectures & among) != 0 && matches_any_glob(sign.globs, text);
  };
  const auto found = std::ranges::find_if(signs, fits);
  return found != signs.end() ? found->architectures : among;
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
  if (vendor == kAmdVendor) {
    return kAmd;
  }
  if (vendor == kIntelVendor) {
    return kIntel;
  }
  if (vendor == kNvidiaVendor) {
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
  if (std::popcount(possible) > 1) {
    narrow(look_up(kDeviceNames, possible, plain_name(device.name)));
  }
  std::vector<std::string_view> names;
  for (std::size_t i = 0; i < kNames.size(); ++i) {
    if ((possible >> i & 1U) != 0) {
      names.push_back(kNames[i]);
    }
  }
  return names;
}

bool may_have_matrix_cores(const Device& device, const Capabilities& capabilities) {
  const std::vector<std::string_view> possible = possible_architectures(device, capabilities);
  const auto has_none = [](std::string_view name) {
    return matches_any_glob("gcn|rdna1|rdna2|pre-xe|pre-turing", name);
  };
  return possible.empty() || !std::ranges::all_of(possible, has_none);
}

}  // namespace vkvet
