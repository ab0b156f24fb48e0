#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace vkvet {

// The start and the end of a stream of any length, in bounded memory.
class Excerpt {
 public:
  // A stream of up to `most_bytes` is kept whole.
  explicit Excerpt(std::size_t most_bytes) : half_(most_bytes / 2) {}

  void append(std::string_view bytes);

  std::uint64_t total_bytes() const { return total_bytes_; }
  bool is_whole() const { return total_bytes_ <= 2 * half_; }

  // What was kept, with a line that says how much is left out.
  std::string text() const;

 private:
  std::size_t half_;
  std::string start_;
  std::string end_;
  std::uint64_t total_bytes_ = 0;
};

}  // namespace vkvet
