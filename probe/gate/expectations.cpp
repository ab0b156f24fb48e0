#include "probe/gate/expectations.hpp"

#include <algorithm>
#include <regex>

#include "base/core/error.hpp"
#include "base/text/decode.hpp"
#include "base/text/text.hpp"
#include "quirks/compare/comparison.hpp"
#include "quirks/model/shader_cases.hpp"

namespace vkvet {
namespace fs = std::filesystem;
namespace {

constexpr std::size_t kMostBytes = 4 << 20;
constexpr std::size_t kMostPatterns = 5000;
constexpr std::size_t kLongestPattern = 1000;

struct StatusSpelling {
  std::string_view text;
  DeqpStatus status;
};

// A failures.csv, which people use as a fails file, has more statuses than a hand-kept list.
constexpr std::array<StatusSpelling, 17> kStatuses{{
    {"Pass", DeqpStatus::kPass},
    {"Fail", DeqpStatus::kFail},
    {"Crash", DeqpStatus::kCrash},
    {"Timeout", DeqpStatus::kTimeout},
    {"Flake", DeqpStatus::kFlake},
    {"Skip", DeqpStatus::kSkip},
    {"ExpectedFail", DeqpStatus::kFail},
    {"KnownFlake", DeqpStatus::kFlake},
    {"Missing", DeqpStatus::kCrash},
    {"Warn", DeqpStatus::kPass},
    {"UnexpectedPass", DeqpStatus::kPass},
    {"UnexpectedImprovement(Pass)", DeqpStatus::kPass},
    {"UnexpectedImprovement(Warn)", DeqpStatus::kPass},
    {"UnexpectedImprovement(Fail)", DeqpStatus::kFail},
    {"UnexpectedImprovement(Crash)", DeqpStatus::kCrash},
    {"UnexpectedImprovement(Timeout)", DeqpStatus::kTimeout},
    {"UnexpectedImprovement(Skip)", DeqpStatus::kSkip},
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

DeqpStatus status_in(std::string_view line) {
  const std::vector<std::string_view> fields = split(line, ',');
  const auto* status = std::ranges::find(kStatuses, fields.size() < 2 ? "" : trimmed(fields[1]), &StatusSpelling::text);
  if (status == kStatuses.end()) {
    throw InputError(
        formatted(R"("{}" is not NAME,Fail or NAME,Crash or NAME,Timeout)", printable(line.substr(0, 200))));
  }
  return status->status;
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

std::string_view to_string(DeqpStatus status) {
  return std::ranges::find(kStatuses, status, &StatusSpelling::status)->text;
}

DeqpStatus deqp_status(Outcome outcome) {
  switch (outcome) {
    case Outcome::kPass:
    case Outcome::kCompiled:
      return DeqpStatus::kPass;
    case Outcome::kWrong:
    case Outcome::kCompileError:
      return DeqpStatus::kFail;
    case Outcome::kDeviceLost:
    case Outcome::kCrash:
      return DeqpStatus::kCrash;
    case Outcome::kTimeout:
      return DeqpStatus::kTimeout;
    default:
      return DeqpStatus::kSkip;
  }
}

DeqpStatus deqp_status(const Result& result) {
  return result.skip == SkipReason::kShaderFault ? DeqpStatus::kFail : deqp_status(outcome_on_device(result));
}

Lists::Lists(const ListFiles& files)
    : fails_text_(text_of(files.fails)), flakes_(read_patterns(files.flakes)), skips_(read_patterns(files.skips)) {
  for_each_entry(files.fails, fails_text_, [&](std::string_view line) {
    if (const DeqpStatus status = status_in(line); status != DeqpStatus::kPass && status != DeqpStatus::kSkip) {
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

std::optional<DeqpStatus> Lists::expected_status(const std::string& id) const {
  if (flakes_.matches(id)) {
    return DeqpStatus::kFlake;
  }
  const auto found = fails_.find(id);
  return found == fails_.end() ? std::nullopt : std::optional(found->second);
}

std::map<std::string, std::string> Lists::updated_for(std::span<const Result> results) const {
  std::set<std::string, std::less<>> outdated;
  std::string new_fails;
  std::string flakes = flakes_.text;
  for (const Result& result : results) {
    const std::string id = lasting_id(result);
    const auto expected = expected_status(id);
    if (!was_measured(result) || expected == DeqpStatus::kFlake ||
        (expected == deqp_status(result) && !is_flaky(result))) {
      continue;
    }
    outdated.insert(id);
    if (is_flaky(result)) {
      flakes += exact_pattern(id) + '\n';
    } else if (fails(result)) {
      new_fails += concat(id, ",", to_string(deqp_status(result)), "\n");
    }
  }
  std::vector<std::string_view> lines = split(fails_text_, '\n');
  std::erase_if(lines, [&](std::string_view line) { return outdated.contains(name_in(line)); });
  return {{"fails", join(lines, "\n") + new_fails}, {"flakes", flakes}, {"skips", skips_.text}};
}

}  // namespace vkvet
