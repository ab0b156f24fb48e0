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

// A cure or a tuning that was saved on the server's own machine, without the command line that it was found with.
struct LocalSettings {
  std::string id;
  std::string purpose;   // "cure" or "tuning".
  std::string programs;  // Those that it reaches, as a person would name them.
  std::string settings;
  std::string state;  // Whether it holds on the build in question.
  std::string saved;  // When.
  std::optional<double> speedup;
};

// Those for a GPU, in any driver version. Throws InputError if they cannot be read.
using LocalSettingsReader = std::function<std::vector<LocalSettings>(const Device&)>;

}  // namespace vkvet
