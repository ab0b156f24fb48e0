#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "engines/ggml/test_ids.hpp"

namespace vkvet {

inline constexpr std::size_t kMaxGgmlTests = 200'000;  // Several times all of them, on several backends.

// Throws InputError for more than that.
void check_test_count(std::size_t count);

// The cases in the console or CSV output of test-backend-ops, in order, on every backend. Colour codes and other lines
// between them do no harm. A case that a crash or a lost device cut short has that outcome, if the text names it.
std::vector<GgmlTest> read_ggml_tests(std::string_view text);

// The fault that a line of a ggml program's output announces, such as an uncaught vk::DeviceLostError.
std::optional<Outcome> announced_fault(std::string_view line);

}  // namespace vkvet
