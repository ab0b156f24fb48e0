#pragma once

// Known failures in the files of Mesa's deqp-runner: fails has "NAME,Status" lines, flakes and skips have a regular
// expression a line, and # starts a comment line. A name is a result's lasting_id().

#include <filesystem>
#include <functional>
#include <span>

#include "quirks/model/run.hpp"

namespace vkvet {

enum class DeqpStatus { kPass, kFail, kCrash, kTimeout, kFlake, kSkip };

std::string_view to_string(DeqpStatus status);

// What deqp-runner would call it. Never kFlake.
DeqpStatus deqp_status(Outcome outcome);
// The same, but a user's shader fails whoever is to blame.
DeqpStatus deqp_status(const Result& result);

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

  // The status that the flakes or the fails file gives; empty if neither gives one.
  std::optional<DeqpStatus> expected_status(const std::string& id) const;
  bool is_skip(const std::string& id) const { return skips_.matches(id); }

  // The texts under which these results pass, by "fails", "flakes" and "skips". Comments, and the lines about what
  // was not measured, are kept.
  std::map<std::string, std::string> updated_for(std::span<const Result> results) const;

 private:
  struct Patterns {
    std::string text;
    std::function<bool(const std::string&)> matches = [](const std::string&) { return false; };
  };
  static Patterns read_patterns(const std::filesystem::path& file);

  std::string fails_text_;
  std::map<std::string, DeqpStatus, std::less<>> fails_;
  Patterns flakes_;
  Patterns skips_;
};

}  // namespace vkvet
