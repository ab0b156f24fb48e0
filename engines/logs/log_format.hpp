#pragma once

// What is known of one engine's output. To add an engine, write one of these and list it in log_format.cpp.

#include <span>

#include "base/text/pattern.hpp"
#include "engines/logs/advice.hpp"
#include "engines/logs/log.hpp"

namespace vkvet {

// A kind of line that tells of a fault. The pattern's first group, if it has one, is the number of bytes that were
// asked for, and its second the most that are allowed.
struct ErrorSign {
  Pattern pattern;
  Symptom symptom = Symptom::kCrash;
  std::string_view cause;  // Where such a line settles it.
  std::string_view step;   // What to do about that cause.
  std::optional<std::uint32_t> vendor;
  bool is_one_allocation = false;
};

struct LogFormat {
  std::string_view engine;
  Pattern marker;  // Shows that a text is about this engine, even one that names no device.
  std::vector<LoggedDevice> (*read_devices)(std::string_view text) = nullptr;
  std::vector<ErrorSign> errors;        // The more telling first.
  std::vector<ProgramAdvice> programs;  // The first also stands for those that are not listed.
  std::vector<Remedy> remedies;         // For any program on the engine that has none of its own.
  std::string_view profiler;            // What shows the time of each operation, if anything does.
  std::vector<Lead> leads;              // They come before common_leads().
  std::vector<Trial> trials;            // The engine's own switches, in the order to try them.
};

std::span<const LogFormat* const> log_formats();

// For the program with the surest marker in the text, and of several for the one that comes first.
const ProgramAdvice& advice_for(const LogFormat& format, std::string_view text);

// Adds the first line of each kind to `errors`, unless it is there already.
void find_errors(std::string_view text, std::span<const ErrorSign> signs, std::vector<LoggedError>& errors);

// The lines in which the match lies as one, cut to a few hundred bytes around it.
std::string line_around(std::string_view text, const PatternMatch& match);

}  // namespace vkvet
