#include "workflows/explain/reading/gpu_names.hpp"

#include <algorithm>
#include <map>
#include <span>

#include "base/text/lines.hpp"
#include "base/text/pattern.hpp"
#include "workflows/explain/reading/complaints.hpp"

namespace vkvet {
namespace {

constexpr std::size_t kMostGpus = 4;
constexpr std::size_t kMostMatches = 100;
constexpr std::string_view kIntegrated = "integrated";

// The name is `prefix` and the pattern's groups, with spaces between.
struct GpuSpelling {
  Pattern pattern;
  std::string_view prefix;
  std::string_view type = "discrete";  // Empty if the name does not tell.
};

Pattern words(std::string_view expression) { return Pattern(concat(R"((?i)\b(?:)", expression, R"()(?![\w.]\w))")); }

std::vector<GpuSpelling> product_spellings() {
  const std::string mark = R"((?:\((?:tm|r)\)|®|™)? ?)";
  return {
      {words(R"((?:rx[ -]?(?!80[456]0s|\d000)|radeon)" + mark +
             R"((?=\d{4} ?(?:xt|gre)))(\d{3,4}[ms]?) ?(xtx|xt|gre)?\b)"),
       "AMD Radeon RX"},
      {words(R"((?:amd|radeon) ([5679]\d[05]0)(?= gpu| graphics| card))"), "AMD Radeon RX"},
      {words(R"(amd (6[4-9][05]0)\b(?! ?xt))"), "AMD Radeon RX"},  // No CPU has these numbers without a letter.
      {words(R"(([5679]\d[05-7]0) ?(xtx|xt|gre)\b)"), "AMD Radeon RX"},
      {words("(?|(?:radeon|amd|i?gpu:?)" + mark +
             R"(([678]\d0m)|(7[468]0m|8[89]0m|80[456]0s)(?<!gtx ....|gt ....))\b)"),
       "AMD Radeon", kIntegrated},
      {words(R"((?:ai pro )?(r9700)\b)"), "AMD Radeon AI PRO"},
      {words(R"(pro ([wv]\d{3,4}x?|5\d00m|wx ?\d{4})\b)"), "AMD Radeon Pro"},
      {words("radeon" + mark + R"((?:pro )?(vii|r[579] m?\d{3}x?)\b)"), "AMD Radeon"},
      {words(R"(vega ?(56|64)\b)"), "AMD Radeon RX Vega"},
      {words(R"(vega ?([3678]|1[01])\b)"), "AMD Radeon Vega", kIntegrated},
      {words(R"((mi(?:25|50|60|100|2[15]0))\b)"), "AMD Instinct"},
      {words(R"((bc-250)\b)"), "AMD", kIntegrated},
      {words(R"(strix[ _]?halo|(?:ryzen|amd) ai max\+?|gfx1151)"), "AMD Radeon Graphics (Strix Halo)", kIntegrated},
      {words("steam deck"), "AMD Custom GPU 0405", kIntegrated},
      {words("arc" + mark + R"((?:graphics )?(1[34]0[vt]|b3[79]0)\b)"), "Intel Arc", kIntegrated},
      {words("(?:arc|intel)" + mark + R"(([ab][3-7]\d0m?)\b)"), "Intel Arc"},
      {words(R"((a3[18]0|a580|a7[57]0|b5[78]0)\b)"), "Intel Arc"},
      {words("arc" + mark + R"((?:pro )?([ab][3-7][05]m?)\b)"), "Intel Arc Pro"},
      {words("arc" + mark + R"((3[18]0|7[57]0)\b)"), "Intel Arc A"},
      {words("iris" + mark + "xe"), "Intel Iris Xe Graphics", kIntegrated},
      {words("iris" + mark + R"((?:graphics )?(\d{3})\b)"), "Intel Iris Graphics", kIntegrated},
      {words("iris" + mark + "plus"), "Intel Iris Plus Graphics", kIntegrated},
      {words(R"(uhd(?: graphics(?: (p?\d{3}))?| ?(p?\d{3}))\b)"), "Intel UHD Graphics", kIntegrated},
      {words(R"((?:hd graphics|intel hd) ?(p?\d{3,4})\b)"), "Intel HD Graphics", kIntegrated},
      {words("intel" + mark + "arc" + mark + R"((?:graphics|igpu)(?! \w?\d))"), "Intel Arc Graphics", kIntegrated},
      {words(R"(gtx[ -]?([2-5]0[5-9]0) ?(ti)? ?(super)?\b)"), "NVIDIA GeForce RTX"},
      {words(R"((rtx|gtx(?![ -]?[2-5]0[5-9]0)|gt)[ -]?(\d{3,4}m?) ?(ti)? ?(super)?\b)"), "NVIDIA GeForce"},
      {words(R"((rtx) (a\d{3,4}|pro \d{4})\b)"), "NVIDIA"},
      {words(R"((?:nvidia|geforce) ?([ahl]\d{1,3}|t4|gb10|[1-5]0[5-9]0)\b)"), "NVIDIA"},
      {words(R"(mx ?([1-5][13-7]0)\b)"), "NVIDIA GeForce MX"},
      {words(R"((?:hardware|gpus?)[:*\s]{1,6}(?:\d ?x ?)?([2-5]0[5-9]0) ?(ti)?\b)"), "NVIDIA GeForce RTX"},
      {words(R"((?<![rg]tx.)([2-5]0[5-9]0) ?(ti|super)\b)"), "NVIDIA GeForce RTX"},
      {words(R"(([6-9][1-8]0mx?)(?<=mx)|ge ?force ([6-9][1-8]0m))"), "NVIDIA GeForce GT"},
      {words(R"((\d{3,4}) (?:gtx|rtx)\b)"), "NVIDIA GeForce"},
      {words(R"((tesla|quadro) ([kmptv]\d{1,4}[cm]?)\b)"), "NVIDIA"},
      {words("adreno ?" + mark + R"((\d{3}|x\d-\d\d)\b)"), "Adreno", kIntegrated},
      {words(R"((?:mali|immortalis)[ -]?([gt]-?\d{2,3})\b)"), "Mali-", kIntegrated},
      {words(R"(powervr ((?:[bcd]x[a-z]|ge|gm)[\w-]{1,12}))"), "PowerVR", kIntegrated},
      {words(R"(raspberry pi [45]|v3d)"), "V3D (Raspberry Pi)", kIntegrated},
      {words(R"(xclipse (\d{3})\b)"), "Samsung Xclipse", kIntegrated},
      {words(R"((?:apple|mac(?:book)?(?: air| pro| mini| studio)?) (m\d)(?: (pro|max|ultra))?\b)"), "Apple",
       kIntegrated},
  };
}

std::vector<GpuSpelling> chip_spellings() {
  return {
      {words("(renoir|cezanne|raven|rembrandt|phoenix|raphael|vangogh|krackan|gfx90c|gfx103[3-6]|gfx1103|gfx115\\d)"),
       "AMD Radeon Graphics", kIntegrated},
      {words(R"((navi ?\d\d|polaris ?\d{0,2}|gfx\d{3,4}))"), "AMD Radeon"},
      {words(R"(((?:ryzen|amd) (?:\d (?:pro )?)?\d{4}(?:g|ge|u|h|hs)|ryzen ai \d (?:hx )?\d{3}))"),
       "AMD Radeon Graphics of a", kIntegrated},
      {words(R"(meteor ?lake|ultra \d 1\d5[hu])"), "Intel Graphics (MTL)", kIntegrated},
      {words(R"(arrow ?lake|ultra \d 2\d5h)"), "Intel Graphics (ARL)", kIntegrated},
      {words(R"(lunar ?lake|ultra \d 2\d\dv)"), "Intel Graphics (LNL)", kIntegrated},
      {words("panther ?lake"), "Intel Graphics (PTL)", kIntegrated},
      {words(R"(tiger ?lake|tgl|i[357]-11\d\dg\d)"), "Intel Graphics (TGL)", kIntegrated},
      {words("alder ?lake(?!\\.)|adl(?:-[nps])? gt\\d|n100|n150"), "Intel Graphics (ADL)", kIntegrated},
      {words("raptor ?lake|rpl-[psu]"), "Intel Graphics (RPL)", kIntegrated},
      {words(R"(ice ?lake(?!\.)|icl gt\d|i[357]-10\d\dg\d)"), "Intel Graphics (ICL)", kIntegrated},
      {words(R"((broadwell|skylake|kaby ?lake|coffee ?lake)(?!\.))"), "Intel HD Graphics of a", kIntegrated},
      {words("(jetson|tegra)"), "NVIDIA", kIntegrated},
      {words("rk3588s?"), "Mali-G610", kIntegrated},
      {words("pixel 10"), "PowerVR of a Pixel 10", kIntegrated},
      {words("(pixel [6-9])a?"), "Mali-GPU of a", kIntegrated},
      {words("battlemage"), "Intel Arc (BMG)"},
      {words(R"(snapdragon|adreno|qualcomm|(?:qc|sdm?)[678]\d\d|sm[678]\d{3})"), "Adreno", kIntegrated},
  };
}

std::vector<GpuSpelling> vendor_spellings() {
  return {
      {words("amd (?:igpus?|apus?|integrated)|integrated amd|ryzen (?:ai )?(?:apus?|igpus?)"),
       "AMD GPU of unknown model", kIntegrated},
      {words(R"(amd (?:d?gpus?|cards?|graphics)|radeon|radv|amdgpu|gpu:?\s{1,3}amd)"), "AMD GPU of unknown model", ""},
      {words("intel (?:igpus?|integrated)|integrated intel"), "Intel GPU of unknown model", kIntegrated},
      {words(R"(intel(?:\(r\))? (?:d?gpus?|arc|(?:u?hd )?graphics)|i915|mesa-intel|intel xe|gpu:?\s{1,3}intel)"),
       "Intel GPU of unknown model", ""},
      {words(R"(nvidia (?:gpus?|cards?)|on nvidia|ge ?force|NVRM|gpu:?\s{1,3}nvidia)"), "NVIDIA GPU of unknown model",
       ""},
      {words("powervr|imagination gpu"), "PowerVR GPU of unknown model", kIntegrated},
      {words("mali|panvk"), "Mali-GPU of unknown model", kIntegrated},
  };
}

Device device_spelled(const GpuSpelling& spelling, const PatternMatch& match) {
  Device device{.name = std::string(spelling.prefix)};
  for (const std::string_view word : std::span(match.groups).subspan(1)) {
    device.name +=
        word.empty() || device.name.ends_with('-') || device.name.ends_with("Arc A") || device.name.ends_with(" MX")
            ? ""
            : " ";
    std::ranges::transform(word, std::back_inserter(device.name), [](unsigned char c) { return std::toupper(c); });
  }
  if (!spelling.type.empty()) {
    device.type = spelling.type;
  }
  return device;
}

// "RX 7900" is the "RX 7900 XTX" that the text names elsewhere.
void add_gpu(std::vector<Device>& devices, Device added) {
  const auto is_same = [&](const Device& known) {
    const bool are_strix_halo =
        contains(concat(known.name, added.name), "Strix Halo") && contains(concat(known.name, added.name), "Radeon 80");
    return known.name.starts_with(added.name) || added.name.starts_with(known.name) || are_strix_halo;
  };
  const auto same = std::ranges::find_if(devices, is_same);
  if (same != devices.end() && added.name.size() > same->name.size() && added.name.starts_with(same->name)) {
    *same = std::move(added);
  } else if (same == devices.end() && devices.size() < kMostGpus) {
    devices.push_back(std::move(added));
  }
}

std::vector<Device> gpus_spelled(std::span<const GpuSpelling> spellings, std::string_view text) {
  std::multimap<std::size_t, Device> by_place;
  for (const GpuSpelling& spelling : spellings) {
    for (const PatternMatch& match : spelling.pattern.find_all(text, kMostMatches)) {
      by_place.emplace(match.start, device_spelled(spelling, match));
    }
  }
  std::vector<Device> devices;
  for (auto& [place, device] : by_place) {
    add_gpu(devices, std::move(device));
  }
  return devices;
}

}  // namespace

std::vector<Device> gpus_named_in(std::string_view text) {
  static const std::vector<GpuSpelling> kProducts = product_spellings();
  static const std::vector<GpuSpelling> kChips = chip_spellings();
  static const std::vector<GpuSpelling> kVendors = vendor_spellings();
  std::vector<Device> devices = gpus_spelled(kProducts, text);
  if (devices.empty()) {
    // A chip's several names are one GPU.
    devices = gpus_spelled(kChips, text);
    devices.resize(std::min<std::size_t>(devices.size(), 1));
  }
  return devices.empty() ? gpus_spelled(kVendors, text) : devices;
}

std::optional<Device> gpu_in_title(std::string_view text) {
  static const Pattern kPraise(R"((?i)(?<!not |n't )\b(?:but|while|works|working|fine|than|vs)\b)");
  std::string_view title = text_before(trimmed(text), '\n');
  if (!complaint_in(title) && read_log(title).errors.empty()) {
    return std::nullopt;
  }
  if (const std::optional<PatternMatch> praise = kPraise.find(title)) {
    title = title.substr(0, praise->start);
  }
  std::vector<Device> named = gpus_named_in(title);
  return named.empty() ? std::nullopt : std::optional(std::move(named.front()));
}

}  // namespace vkvet
