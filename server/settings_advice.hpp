#pragma once

#include <functional>

#include "quirks/policy/policy.hpp"

namespace vkvet {

// What to set in one family of programs, so that they follow a policy.
struct SettingsAdvice {
  struct Line {
    std::string command;  // For a shell.
    std::vector<std::string> reasons;
  };

  std::string programs;  // As a person would name them.
  std::vector<Line> lines;
};

// The server knows no engine, so the program that does supplies this. It leaves out the families with nothing to set.
using SettingsAdviser = std::function<std::vector<SettingsAdvice>(const Policy&)>;

}  // namespace vkvet
