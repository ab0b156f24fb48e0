#include "workflows/explain/reading/prose.hpp"

#include <algorithm>
#include <map>

#include "base/text/lines.hpp"
#include "base/text/pattern.hpp"
#include "engines/logs/log_format.hpp"
#include "quirks/model/driver.hpp"

namespace vkvet {
namespace {

constexpr std::size_t kMostMatches = 100;

}  // namespace

std::optional<LoggedError> complaint_in(std::string_view text) {
  using enum Symptom;
  const auto words = [](const char* expression) {
    return Pattern(concat(R"((?i)(?<!no |not |n't |never |without )\b(?:)", expression, R"()\b)"));
  };
  static const std::vector<ErrorSign> kComplaints{
      {words("no (?:vulkan |usable )?(?:gpus?|devices?|adapters?) (?:was |were |is |are )?(?:found|detected|available)|"
             "(?:cannot|can'?t|does ?n[o']?t|unable to) (?:find|detect|see|use) (?:\\w{1,10} "
             "){0,2}(?:gpus?|devices?|adapters?)|"
             "gpu (?:is )?not (?:being )?(?:used|found|detected|recogni[sz]ed)"),
       kNoDevice},
      {words("device (?:is |was )?lost|device.loss(?:es)?|gpu (?:hangs?|resets?)|driver (?:timeouts?|resets?)|TDR"),
       kDeviceLost},
      {words("gibberish|artifacts|artefacts|scrambled|garbage(?! "
             "collect)|garbled|non-?sens(?:e|ical)|incoherent|(?:black|blank|white|gr[ae]y) "
             "(?:images?|outputs?|frames?|video|screen outputs?)|NaNs?|"
             "(?:wrong|incorrect|corrupt(?:ed)?|broken|distorted|invalid) (?:results?|outputs?|values?|images?|logits)|"
             "outputs? (?:is|are) (?:completely |all )?(?:black|wrong|incorrect|corrupt(?:ed)?|broken)|output "
             "corruption|repeats? (?:the same|a single) (?:token|word)"),
       kWrong},
      {words("out of (?:device |video )?memory|OOM"), kOutOfMemory},
      {words("crash(?:es|ed|ing)?(?! diagnostic)|segfaults?"), kCrash},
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
  // Failing those: a phrase anywhere, a word in the title, or a line that calls itself an error.
  static const Pattern kVague(
      R"((?i)\b(?:(?:does ?n[o']t|not|no longer|stopped) work(?:s|ing)?|fails|unusable)\b|)"
      R"(\b(?:can'?t|cannot|unable to) (?:run|load|start|get)\b|failed to load (?:the )?model|What is the (?:issue|bug)|)"
      R"(\A.{0,120}?\b(?:errors?|bugs?|issues?|problems?|wrong|broken|failure|regression)\b(?!: \[Loader)|)"
      R"(\ban error occurred|\berror(?: loading model)?: (?!\[Loader))");
  if (const std::optional<PatternMatch> match = first ? std::nullopt : kVague.find(text)) {
    return LoggedError{kUnclear, line_around(text, *match)};
  }
  return first;
}

std::optional<std::string> os_named_in(std::string_view text) {
  static const std::pair<std::string, Pattern> kSigns[]{
      {"android", Pattern(R"((?i)\bandroid\b|termux|\bgalaxy\b|\bpixel \d|RustStdoutStderr|/data/local/tmp)")},
      {"windows",
       Pattern(R"((?i)\bwindows\b(?! (?:size|manager))|\bwin ?1[01]\b|\.(?:dll|exe)\b|\b[a-z]:\\|\bMSVC\b|adrenalin)")},
      {"linux",
       Pattern(
           R"((?i)\blinux\b|ubuntu|debian|fedora|nixos|cachyos|manjaro|steamos|\.so\b|/home/|/usr/|amdgpu|i915|\[drm\]|VGA compatible|/dev/dri)")},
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
