#include "base/text/excerpt.hpp"

#include "base/core/strings.hpp"

namespace vkvet {

void Excerpt::append(std::string_view bytes) {
  total_bytes_ += bytes.size();
  const std::string_view for_start = bytes.substr(0, half_ - start_.size());
  start_ += for_start;
  end_ += bytes.substr(for_start.size());
  // Cutting only at twice the size moves each byte once.
  if (end_.size() > 2 * half_) {
    end_.erase(0, end_.size() - half_);
  }
}

std::string Excerpt::text() const {
  if (is_whole()) {
    return start_ + end_;
  }
  const std::string_view end = std::string_view(end_).substr(end_.size() - half_);
  return concat(start_, "\n[", format_bytes(total_bytes_ - 2 * half_), " left out]\n", end);
}

}  // namespace vkvet
