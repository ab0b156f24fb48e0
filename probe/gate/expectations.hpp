#pragma once

// Known failures in the files of Mesa's deqp-runner: fails has "NAME,Status" lines, flakes and skips have a regular
// expression a line, and # starts a comment line. A name is a result's id.

#include <filesystem>
#include <functional>

#include "quirks/model/run.hpp"

namespace vkvet {

// What deqp-runner would call it: "Pass", "Fail", "Crash", "Timeout" or "Skip".
std::string_view deqp_status(Outcome outcome);

// A failure that passed in another attempt.
inline bool is_flaky(const Result& result) {
  return is_failure(result.outcome) && result.failures > 0 && result.failures < result.attempts;
}

// An empty path is a file with no lines.
struct ListFiles {
  std::filesystem::path fails;
  std::filesystem::path flakes;
  std::filesystem::path skips;
};

class Lists {
 public:
  Lists() = default;
  // Throws InputError, with the file and line.
  explicit Lists(const ListFiles& files);

  // The status that the fails file gives; empty if it gives none.
  std::optional<std::string> expected_status(const std::string& id) const;
  bool is_flake(const std::string& id) const { return flakes_.matches(id); }
  bool is_skip(const std::string& id) const { return skips_.matches(id); }

  // The texts under which `run` passes, by "fails", "flakes" and "skips". Comments, and the lines about what the run
  // did not measure, are kept.
  std::map<std::string, std::string> updated_for(const Run& run) const;

 private:
  struct Patterns {
    std::string text;
    std::function<bool(const std::string&)> matches = [](const std::string&) { return false; };
  };
  static Patterns read_patterns(const std::filesystem::path& file);

  std::string fails_text_;
  std::map<std::string, std::string, std::less<>> fails_;
  Patterns flakes_;
  Patterns skips_;
};

}  // namespace vkvet
