#include "quirks/model/result.hpp"

#include <algorithm>
#include <numeric>

namespace vkvet {

std::optional<double> Result::median_us() const {
  const auto& times = rounds_us.empty() ? samples_us : rounds_us;
  return outcome == Outcome::kPass && !times.empty() ? std::optional(median(times)) : std::nullopt;
}

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return std::midpoint(values[(values.size() - 1) / 2], values[values.size() / 2]);
}

}  // namespace vkvet
