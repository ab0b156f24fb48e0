#include "engines/ggml/logs/bench_output.hpp"

#include <algorithm>

#include "base/text/lines.hpp"
#include "base/text/pattern.hpp"
#include "quirks/model/report.hpp"

namespace vkvet {
namespace {

constexpr std::size_t kMostRows = 10'000;

// Names are joined with commas, and lavapipe's holds one in its brackets.
void add_names(std::vector<std::string>& names, std::string_view gpu_info) {
  static const Pattern kName(R"((?:[^,()]|\([^()]{0,80}\)){1,200})");
  for (const PatternMatch& match : kName.find_all(gpu_info, kMaxReportDevices)) {
    const std::string name(trimmed(match[0]));
    if (!name.empty() && names.size() <= kMaxReportDevices && std::ranges::count(names, name) == 0) {
      names.push_back(name);
    }
  }
}

}  // namespace

std::vector<std::string> benchmarked_devices(std::string_view text) {
  // In every format the field `backends` follows `gpu_info`. CSV and SQL name their fields only in a heading.
  static const Pattern kJson(R"re("gpu_info": ?"([^"\n]{1,2000})",\s{0,8}"backends": ?"[^"\n]{0,40}Vulkan)re");
  static const Pattern kRow(R"re((?|"([^"\n]{1,2000})"|'([^'\n]{1,2000})'|(?<=[,;\t])([^,;\t\n"']{1,200})))re"
                            R"re([,;\t] ?["']?(?:\w{1,10},){0,3}Vulkan\b)re");
  std::vector<std::string> names;
  if (!contains(text, "gpu_info")) {
    return names;
  }
  const Pattern& row = contains(text, "\"gpu_info\":") ? kJson : kRow;
  for (const PatternMatch& match : row.find_all(text, kMostRows)) {
    add_names(names, match[1]);
  }
  return names;
}

}  // namespace vkvet
