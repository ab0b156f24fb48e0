#pragma once

// What to tell a program's users about a fault that no rule explains.

#include <optional>
#include <string>
#include <vector>

#include "base/text/pattern.hpp"
#include "engines/logs/circumstance.hpp"
#include "engines/logs/symptom.hpp"

namespace vkvet {

// What to try against a symptom when nothing more is known.
struct Remedy {
  Symptom symptom = Symptom::kCrash;
  std::string_view step;  // Whole sentences, or else the words that lead up to `changes`.
  // Alternatives. One that a report already has, such as an option in its command line, is left out.
  std::vector<std::string_view> changes;
};

// A code path that a program can do without.
struct Trial {
  std::string_view path;  // As "flash attention".
  std::string change;     // As "-fa off".
  Pattern words;          // That name the path or its options.
  bool is_on_by_default = true;
  bool takes_memory = false;  // Enough that a lack of memory may be its doing.
  std::string_view feature;   // The name from kFeatures that it needs, if any.
};

// A path that is in use only if the report names it.
inline Trial optional_path(std::string_view path, const char* change, std::string_view words) {
  return {.path = path, .change = change, .words = Pattern(words), .is_on_by_default = false};
}

// A way to find the operation that gives a wrong result.
struct OperationTest {
  std::string_view step;  // Empty if the program has none.
  std::string_view word;  // That a report has if its author has been that way already.
};

// What shows that a text is about a program, the surest first.
struct ProgramMarkers {
  std::optional<Pattern> form;  // A heading of its form for bug reports.
  std::optional<Pattern> name;
  std::optional<Pattern> lines;  // That it prints, and the programs that are built on it too.
};

// What to tell the users of one program, in terms of its own options.
struct ProgramAdvice {
  ProgramMarkers markers;
  std::string_view cpu_run;   // How to keep it off the GPU, if that is known.
  std::string_view full_log;  // How to make it log more, if that is known.
  // A version so old that the fault has most likely changed since. The first group is its number.
  std::optional<Pattern> old_version;
  OperationTest operation_test;
  std::vector<Remedy> remedies;
  std::vector<Trial> trials;
};

// What follows a lead's own step.
enum class Sequel {
  kNothing,
  kRemedy,    // The remedy for the reported symptom.
  kLessWork,  // The remedy for a lost device.
  kLessMemory,
  kGpuChoice,
  kTrials,  // The paths to turn off.
};

// What some symptoms most often mean in certain circumstances, and what to do then.
struct Lead {
  std::vector<Symptom> symptoms;
  std::vector<Circumstance> circumstances;  // All must hold.
  std::string_view cause;                   // Empty for a guess, which then follows the request for evidence.
  std::string_view step;                    // May be empty if there is a sequel.
  Sequel sequel = Sequel::kNothing;
};

}  // namespace vkvet
