#pragma once

// What is known of one engine's output. To add an engine, write one of these and list it in log_format.cpp.

#include <span>

#include "base/text/pattern.hpp"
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
};

// What a program's users can try against a symptom when nothing more is known.
struct Remedy {
  Symptom symptom = Symptom::kCrash;
  std::string_view step;
};

// A path that a program can do without.
struct Trial {
  std::string_view change;  // As "-fa off".
  std::string_view sign;    // A word that a report has if the path is in use. Empty if it is by default.
};

// What to tell the users of one program that is built on the engine, in terms of its own options.
struct ProgramAdvice {
  Pattern marker;  // Shows that a text is about this program.
  std::vector<Remedy> remedies;
  std::vector<Trial> trials;
};

// The setting that takes a feature out of use.
struct FeatureSwitch {
  std::string_view feature;
  std::string setting;  // As NAME=VALUE.
};

struct LogFormat {
  std::string_view engine;
  Pattern marker;  // Shows that a text is about this engine, even one that names no device.
  std::vector<LoggedDevice> (*read_devices)(std::string_view text) = nullptr;
  std::vector<ErrorSign> errors;        // The more telling first.
  std::vector<ProgramAdvice> programs;  // The first also stands for those that are not listed.
  std::string_view device_choice;       // The variable or option that picks a GPU, if there is one.
  std::vector<FeatureSwitch> switches;  // In the order to try them.
};

std::span<const LogFormat* const> log_formats();

// For the program that the text names most often.
const ProgramAdvice& advice_for(const LogFormat& format, std::string_view text);

// Adds the first line of each kind to `errors`, unless it is there already.
void find_errors(std::string_view text, std::span<const ErrorSign> signs, std::vector<LoggedError>& errors);

// The lines in which the match lies as one, cut to a few hundred bytes around it.
std::string line_around(std::string_view text, const PatternMatch& match);

}  // namespace vkvet
