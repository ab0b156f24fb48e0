#include "workflows/explain/reading/prose.hpp"

#include <algorithm>
#include <map>

#include "base/text/lines.hpp"
#include "base/text/pattern.hpp"
#include "quirks/model/driver.hpp"

namespace vkvet {
namespace {

constexpr std::size_t kMostMatches = 100;

}  // namespace

std::optional<std::string> os_named_in(std::string_view text) {
  static const std::pair<std::string, Pattern> kSigns[]{
      {"android", Pattern(R"((?i)\bandroid\b|termux|\bgalaxy\b|\bpixel \d|RustStdoutStderr|/data/local/tmp|/sdcard/)")},
      {"windows",
       Pattern(
           R"((?i)\bwindows\b(?! (?:size|manager))|^Window$|\bwin ?1[01]\b|\.(?:dll|exe)\b|\b[a-z]:\\|\bMSVC\b|adrenalin|0xc0000005|0xe06d7363|-bin-win-)")},
      {"linux",
       Pattern(
           R"((?i)\blinux\b|ubuntu|debian|fedora|nixos|cachyos|manjaro|bazzite|pop.os|opensuse|gentoo|steamos|\.so\b|/home/|/usr/|amdgpu|i915|\[drm\]|VGA compatible|/dev/dri)")},
      {"macos",
       Pattern(R"((?i)\bmac ?os\b|apple-darwin|\.dylib\b|/opt/homebrew|macbook|^Mac$|\bi?mac (?:pro|mini|studio))")},
  };
  // A form's unticked boxes list the systems that the author does not have.
  static const Pattern kUnticked(R"(^[-*] \[ \] .{1,100})");
  std::string unticked;
  for (const PatternMatch& line : kUnticked.find_all(text, kMostMatches)) {
    unticked.append(line[0]).push_back('\n');
  }
  std::multimap<std::size_t, std::string, std::greater<>> by_count;
  for (const auto& [os, sign] : kSigns) {
    const std::size_t count = sign.find_all(text, kMostMatches).size() - sign.find_all(unticked, kMostMatches).size();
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
