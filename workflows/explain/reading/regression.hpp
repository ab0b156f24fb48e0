#pragma once

#include <optional>
#include <string>

#include "workflows/explain/reading/story.hpp"

namespace vkvet {

// What a report says of an earlier version that worked.
struct Regression {
  bool is_of_driver = false;  // Otherwise it is the program that changed.
  bool is_bisected = false;   // The author knows the very build or commit.
  std::string last_good;      // The program's version as the author writes it. Empty if none is named.
};

std::optional<Regression> regression_in(const Story& story, std::string_view text);

}  // namespace vkvet
