#include "probe/gate/expectations.hpp"

#include <algorithm>
#include <regex>

#include "base/core/error.hpp"
#include "base/text/decode.hpp"
#include "base/text/table.hpp"
#include "base/text/text.hpp"
#include "quirks/compare/comparison.hpp"

namespace vkvet {
namespace fs = std::filesystem;
namespace {

constexpr std::size_t kMostBytes = 4 << 20;
constexpr std::size_t kMostPatterns = 5000;
constexpr std::size_t kLongestPattern = 1000;

// A failures.csv, which people use as a fails file, has more statuses than a hand-kept list.
constexpr std::array<std::pair<std::string_view, std::string_view>, 17> kStatuses{{
    {"Fail", "Fail"},
    {"ExpectedFail", "Fail"},
    {"UnexpectedImprovement(Fail)", "Fail"},
    {"Crash", "Crash"},
    {"UnexpectedImprovement(Crash)", "Crash"},
    {"Timeout", "Timeout"},
    {"Flake", "Flake"},
    {"KnownFlake", "Flake"},
    {"Missing", "Crash"},
    {"Pass", ""},
    {"Warn", ""},
    {"Skip", ""},
    {"UnexpectedPass", ""},
    {"UnexpectedImprovement(Pass)", ""},
    {"UnexpectedImprovement(Warn)", ""},
    {"UnexpectedImprovement(Skip)", ""},
    {"UnexpectedImprovement(Timeout)", "Timeout"},
}};

std::string text_of(const fs::path& file) {
  std::string text = file.empty() ? "" : read_text(file, kMostBytes);
  return text.empty() || text.ends_with('\n') ? text : text + '\n';
}

// Shows `take` each line that is neither blank nor a comment, and adds the place to its errors.
void for_each_entry(const fs::path& file, std::string_view text, const std::function<void(std::string_view)>& take) {
  std::size_t number = 0;
  for (const std::string_view line : split(text, '\n')) {
    ++number;
    try {
      if (const std::string_view entry = trimmed(line); !entry.empty() && !entry.starts_with('#')) {
        take(entry);
      }
    } catch (const InputError& error) {
      throw InputError(formatted("{}:{}: {}", file.string(), number, error.what()));
    }
  }
}

std::string_view name_in(std::string_view line) { return trimmed(text_before(line, ',')); }

std::string_view status_in(std::string_view line) {
  const std::vector<std::string_view> fields = split(line, ',');
  const auto* status = std::ranges::find(kStatuses, fields.size() < 2 ? "" : trimmed(fields[1]),
                                         &std::pair<std::string_view, std::string_view>::first);
  if (status == kStatuses.end()) {
    throw InputError(
        formatted(R"("{}" is not NAME,Fail or NAME,Crash or NAME,Timeout)", printable(line.substr(0, 200))));
  }
  return status->second;
}

std::regex compile(std::string_view pattern) {
  if (pattern.size() > kLongestPattern) {
    throw InputError(formatted("a pattern may have at most {} bytes", kLongestPattern));
  }
  try {
    // Without libstdc++'s polynomial matcher, "(.*)*x" would take forever.
    return {pattern.begin(), pattern.end(), std::regex::nosubs | std::regex_constants::__polynomial};
  } catch (const std::regex_error& error) {
    throw InputError(formatted(R"("{}" is not a regular expression: {})", printable(pattern), error.what()));
  }
}

std::string exact_pattern(const std::string& id) {
  return "^" + std::regex_replace(id, std::regex(R"([.^$|()\[\]{}*+?\\])"), R"(\$&)") + "$";
}

}  // namespace

std::string_view deqp_status(Outcome outcome) {
  // In the order of Outcome. deqp-runner counts a lost device as a crash.
  constexpr std::array<std::string_view, kOutcomeNames.size()> kNames{"Pass", "Fail", "Crash", "Crash", "Timeout",
                                                                      "Fail", "Skip", "Skip",  "Skip"};
  return kNames.at(static_cast<std::size_t>(outcome));
}

Lists::Lists(const ListFiles& files)
    : fails_text_(text_of(files.fails)), flakes_(read_patterns(files.flakes)), skips_(read_patterns(files.skips)) {
  for_each_entry(files.fails, fails_text_, [&](std::string_view line) {
    if (const std::string_view status = status_in(line); !status.empty()) {
      fails_[std::string(name_in(line))] = status;
    }
  });
}

Lists::Patterns Lists::read_patterns(const fs::path& file) {
  std::string text = text_of(file);
  std::vector<std::regex> patterns;
  for_each_entry(file, text, [&](std::string_view line) {
    if (patterns.size() == kMostPatterns) {
      throw InputError(formatted("a file may have at most {} patterns", kMostPatterns));
    }
    patterns.push_back(compile(line));
  });
  return {std::move(text), [patterns](const std::string& id) {
            return std::ranges::any_of(patterns, [&](const auto& pattern) { return std::regex_search(id, pattern); });
          }};
}

std::optional<std::string> Lists::expected_status(const std::string& id) const {
  const auto found = fails_.find(id);
  return found == fails_.end() ? std::nullopt : std::optional(found->second);
}

std::map<std::string, std::string> Lists::updated_for(const Run& run) const {
  std::set<std::string, std::less<>> outdated;
  std::string new_fails;
  std::string flakes = flakes_.text;
  for (const Result& result : run.results) {
    const std::string id = result.id();
    const auto expected = expected_status(id);
    if (!was_measured(result) || is_flake(id) || expected == "Flake" ||
        (expected == deqp_status(result.outcome) && !is_flaky(result))) {
      continue;
    }
    outdated.insert(id);
    if (is_flaky(result)) {
      flakes += exact_pattern(id) + '\n';
    } else if (is_failure(result.outcome)) {
      new_fails += concat(id, ",", deqp_status(result.outcome), "\n");
    }
  }
  std::vector<std::string_view> lines = split(fails_text_, '\n');
  std::erase_if(lines, [&](std::string_view line) { return outdated.contains(name_in(line)); });
  return {{"fails", join(lines, "\n") + new_fails}, {"flakes", flakes}, {"skips", skips_.text}};
}

}  // namespace vkvet
