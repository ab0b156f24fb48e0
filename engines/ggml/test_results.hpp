#pragma once

// What one process of test-backend-ops says of the cases that it was given.

#include <span>

#include "base/os/process.hpp"
#include "quirks/model/result.hpp"

namespace vkvet {

// How much of a line of the program's is quoted.
inline constexpr std::size_t kMostQuotedBytes = 300;

// What is known of a case before it runs.
Result planned_ggml_result(std::string_view name);

// The program exits with 1 after a wrong result, so its exit code does not tell this.
bool ran_to_its_end(const Completed& completed);

// `expected` is in the program's order, and not empty. If a case ended the program, its result is the last.
std::vector<Result> read_ggml_results(std::span<const std::string_view> expected, const Completed& completed);

}  // namespace vkvet
