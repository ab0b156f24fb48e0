#include "quirks/model/result.hpp"

#include <algorithm>
#include <numeric>

#include "base/core/strings.hpp"

namespace vkvet {

ResultId ResultId::parse(std::string_view text) {
  const std::size_t separator = text.find('@');
  if (separator == std::string_view::npos) {
    return {text};
  }
  return {text.substr(0, separator), text.substr(separator + 1)};
}

std::string ResultId::text() const { return variant ? concat(case_id, "@", *variant) : std::string(case_id); }

std::optional<double> Result::median_us() const {
  const auto& times = rounds_us.empty() ? samples_us : rounds_us;
  return outcome == Outcome::kPass && !times.empty() ? std::optional(median(times)) : std::nullopt;
}

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return std::midpoint(values[(values.size() - 1) / 2], values[values.size() / 2]);
}

}  // namespace vkvet
