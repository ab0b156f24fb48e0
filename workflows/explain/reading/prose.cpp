#include "workflows/explain/reading/prose.hpp"

#include <algorithm>
#include <map>

#include "base/text/lines.hpp"
#include "base/text/pattern.hpp"
#include "engines/logs/log_format.hpp"
#include "quirks/model/driver.hpp"

namespace vkvet {
namespace {

constexpr std::size_t kMostGpus = 4;
constexpr std::size_t kMostMatches = 100;

// The name is `prefix` and the pattern's groups, with spaces between.
struct GpuSpelling {
  Pattern pattern;
  std::string_view prefix;
  bool is_integrated = false;
};

std::vector<GpuSpelling> make_gpu_spellings() {
  const std::string mark = R"((?:\((?:tm|r)\)|®|™)? ?)";
  const auto words = [](const std::string& expression) {
    return Pattern(R"((?i)\b(?:)" + expression + R"()(?![\w.]\w))");
  };
  return {
      {words(R"((?:rx[ -]?|radeon)" + mark + R"((?=\d{4} ?(?:xt|gre)))(\d{3,4}[ms]?) ?(xtx|xt|gre)?\b)"),
       "AMD Radeon RX"},
      {words(R"(([5679]\d[05]0) ?(xtx|xt|gre)\b)"), "AMD Radeon RX"},
      {words("(?|(?:radeon|amd)" + mark + R"(([678]\d0m)|(7[468]0m|8[89]0m|80[456]0s)(?<!gtx ....|gt ....))\b)"),
       "AMD Radeon", true},
      {words(R"((?:ai pro )?(r9700)\b)"), "AMD Radeon AI PRO"},
      {words(R"(pro ([wv]\d{3,4}x?|5\d00m|wx ?\d{4})\b)"), "AMD Radeon Pro"},
      {words("radeon" + mark + R"((vii|r[579] m?\d{3}x?)\b)"), "AMD Radeon"},
      {words(R"(vega ?(56|64)\b)"), "AMD Radeon RX Vega"},
      {words(R"(vega ?([3678]|1[01])\b)"), "AMD Radeon Vega", true},
      {words(R"((mi(?:25|50|60|100|2[15]0))\b)"), "AMD Instinct"},
      {words(R"((bc-250)\b)"), "AMD", true},
      {words(R"(strix[ _]?halo|ryzen ai max\+?|gfx1151)"), "AMD Radeon Graphics (Strix Halo)", true},
      {words("steam deck"), "AMD Custom GPU 0405", true},
      {words("arc" + mark + R"((?:graphics )?(1[34]0[vt]|b3[79]0)\b)"), "Intel Arc", true},
      {words("(?:arc|intel)" + mark + R"(([ab][3-7]\d0m?)\b)"), "Intel Arc"},
      {words(R"((a3[18]0|a580|a7[57]0|b5[78]0)\b)"), "Intel Arc"},
      {words("arc" + mark + R"((?:pro )?([ab][3-7][05]m?)\b)"), "Intel Arc Pro"},
      {words("iris" + mark + "xe"), "Intel Iris Xe Graphics", true},
      {words("iris" + mark + "plus"), "Intel Iris Plus Graphics", true},
      {words(R"(uhd(?: graphics(?: (p?\d{3}))?| ?(p?\d{3}))\b)"), "Intel UHD Graphics", true},
      {words(R"((?:hd graphics|intel hd) ?(p?\d{3,4})\b)"), "Intel HD Graphics", true},
      {words("intel" + mark + "arc" + mark + R"((?:graphics|igpu)(?! \w?\d))"), "Intel Arc Graphics", true},
      {words(R"(([rg]tx|gt)[ -]?(\d{3,4}m?) ?(ti)? ?(super)?\b)"), "NVIDIA GeForce"},
      {words(R"((rtx) (a\d{3,4}|pro \d{4})\b)"), "NVIDIA"},
      {words(R"((?:nvidia|geforce) ?(mx ?\d{3}|[ahl]\d{1,3}|t4|gb10|[1-5]0[5-9]0)\b)"), "NVIDIA"},
      {words(R"((tesla|quadro) ([kmptv]\d{1,4})\b)"), "NVIDIA"},
      {words("adreno ?" + mark + R"((\d{3}|x\d-\d\d)\b)"), "Adreno", true},
      {words(R"((?:mali|immortalis)[ -]?([gt]\d{2,3})\b)"), "Mali-", true},
      {words(R"(powervr ((?:[bcd]x[a-z]|ge|gm)[\w-]{1,12}))"), "PowerVR", true},
      {words(R"(raspberry pi [45]|v3d)"), "V3D (Raspberry Pi)", true},
      {words(R"(xclipse (\d{3})\b)"), "Samsung Xclipse", true},
      {words(R"(apple (m\d)(?: (pro|max|ultra))?\b)"), "Apple", true},
  };
}

Device device_spelled(const GpuSpelling& spelling, const PatternMatch& match) {
  Device device{.name = std::string(spelling.prefix)};
  for (const std::string_view word : std::span(match.groups).subspan(1)) {
    device.name += word.empty() || device.name.ends_with('-') ? "" : " ";
    std::ranges::transform(word, std::back_inserter(device.name), [](unsigned char c) { return std::toupper(c); });
  }
  device.type = spelling.is_integrated ? "integrated" : "discrete";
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
  if (same != devices.end() && added.name.starts_with(same->name)) {
    *same = std::move(added);
  } else if (same == devices.end() && devices.size() < kMostGpus) {
    devices.push_back(std::move(added));
  }
}

}  // namespace

std::vector<Device> gpus_named_in(std::string_view text) {
  static const std::vector<GpuSpelling> kSpellings = make_gpu_spellings();
  std::multimap<std::size_t, Device> by_place;
  for (const GpuSpelling& spelling : kSpellings) {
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

std::optional<LoggedError> complaint_in(std::string_view text) {
  using enum Symptom;
  const auto words = [](const char* expression) {
    return Pattern(concat(R"((?i)(?<!no |not |n't |never |without )\b(?:)", expression, R"()\b)"));
  };
  static const std::vector<ErrorSign> kComplaints{
      {words("device (?:is |was )?lost|device.loss|gpu (?:hangs?|resets?)|driver (?:timeouts?|resets?)|TDR"),
       kDeviceLost},
      {words("gibberish|garbage(?! collect)|garbled|non-?sens(?:e|ical)|incoherent|(?:black|blank) "
             "(?:images?|outputs?|frames?|video|screen outputs?)|NaNs?|"
             "(?:wrong|incorrect|corrupt(?:ed)?|broken|distorted|invalid) (?:results?|outputs?|values?|images?|logits)|"
             "outputs? (?:is|are) (?:wrong|incorrect|corrupt(?:ed)?|broken)|output corruption"),
       kWrong},
      {words("out of (?:device |video )?memory|OOM"), kOutOfMemory},
      {words("crash(?:es|ed|ing)?|segfaults?"), kCrash},
      {words("hangs|hang|hanging|freezes|deadlocks?"), kHang},
      {words(
           "slow(?:er|down|ly)?|(?:performance|speed) (?:regression|drops?|degradation)|(?:poor|low|bad) performance"),
       kSlow},
  };
  // The title or the first sentence says what the report is about.
  std::optional<LoggedError> first;
  std::size_t first_place = text.size();
  for (const ErrorSign& complaint : kComplaints) {
    const std::optional<PatternMatch> match = complaint.pattern.find(text.substr(0, first_place));
    if (match) {
      first = LoggedError{complaint.symptom, line_around(text, *match)};
      first_place = match->start;
    }
  }
  return first;
}

std::optional<std::string> os_named_in(std::string_view text) {
  static const std::pair<std::string, Pattern> kSigns[]{
      {"android", Pattern(R"((?i)\bandroid\b|termux|/data/local/tmp)")},
      {"windows",
       Pattern(R"((?i)\bwindows\b(?! (?:size|manager))|\bwin ?1[01]\b|\.(?:dll|exe)\b|\b[a-z]:\\|\bMSVC\b|adrenalin)")},
      {"linux",
       Pattern(R"((?i)\blinux\b|ubuntu|debian|fedora|nixos|cachyos|manjaro|steamos|\.so\b|/home/|/usr/|amdgpu)")},
      {"macos", Pattern(R"((?i)\bmac ?os\b|apple-darwin|\.dylib\b|/opt/homebrew|macbook)")},
  };
  std::multimap<std::size_t, std::string, std::greater<>> by_count;
  for (const auto& [os, sign] : kSigns) {
    const std::size_t count = sign.find_all(text, kMostMatches).size();
    // Android calls itself Linux too.
    if (os != "linux" || by_count.empty() || by_count.begin()->second != "android" || by_count.begin()->first == 0) {
      by_count.emplace(count, os);
    }
  }
  const auto most = by_count.begin();
  const bool is_clear = most->first > 0 && most->first >= 2 * std::next(most)->first + 1;
  return is_clear ? std::optional(most->second) : std::nullopt;
}

std::optional<std::string> kernel_named_in(std::string_view text) {
  static const Pattern kRelease(R"((?i)\b(?:kernel(?: version| release)?|linux(?: version| [\w-]{1,40})?)[*:| -]{1,8})"
                                R"((?:linux )?v?([4-9]\.\d{1,2}(?:\.\d{1,3})?)(?![\d.]\d))");
  std::optional<Version> release;
  for (const PatternMatch& match : kRelease.find_all(text, kMostMatches)) {
    const Version version = *parse_version(match[1]);
    if (release && (release->numbers[0] != version.numbers[0] || release->numbers[1] != version.numbers[1])) {
      return std::nullopt;
    }
    release = release ? std::max(*release, version) : version;
  }
  return release ? std::optional(release->text) : std::nullopt;
}

}  // namespace vkvet
