#include <algorithm>
#include <chrono>
#include <cmath>

#include "base/core/error.hpp"
#include "base/text/text.hpp"
#include "db/runs/runs.hpp"
#include "quirks/formats/run_files.hpp"

namespace vkvet {
namespace {

// A clock that keeps local time, as on a machine that also boots Windows, is up to 14 hours ahead of UTC.
constexpr std::chrono::hours kMostClockSkew{15};
constexpr std::size_t kLongestName = 1024;
constexpr std::size_t kLongestId = 64;

void require(bool holds, std::string_view rule) {
  if (!holds) {
    throw InputError(std::string(rule));
  }
}

bool is_id_character(char c) { return std::isalnum(static_cast<unsigned char>(c)) || c == '-' || c == '_'; }

// Times are compared as text, so they have one form.
bool is_utc_time(std::string_view text) {
  const auto fits = [](char c, char form) { return form == '0' ? c >= '0' && c <= '9' : c == form; };
  if (!std::ranges::equal(text, std::string_view("0000-00-00T00:00:00Z"), fits)) {
    return false;
  }
  const auto number = [&](char letter) {
    constexpr std::string_view kFields = "YYYY-MM-DD hh:mm:ss";
    return std::stoi(std::string(text.substr(kFields.find(letter))));
  };
  const auto date = std::chrono::year(number('Y')) / number('M') / number('D');
  const bool is_time_of_day = number('h') < 24 && number('m') < 60 && number('s') <= 60;  // With a leap second.
  return date.ok() && is_time_of_day;
}

bool is_name(std::string_view text) { return !text.empty() && text.size() <= kLongestName; }

bool is_time(double microseconds) { return std::isfinite(microseconds) && microseconds >= 0; }

void validate_result(const Result& result) {
  require(is_name(result.case_id), "its case must have 1 to 1024 bytes");
  require(is_name(result.variant), "its variant must have 1 to 1024 bytes");
  require(result.failures <= result.attempts, "it has more failures than attempts");
  require(std::ranges::all_of(result.samples_us, is_time) && std::ranges::all_of(result.rounds_us, is_time),
          "its times must be finite and not negative");
}

}  // namespace

void refuse_future_run(const Run& run) {
  const auto now = std::chrono::floor<std::chrono::seconds>(std::chrono::system_clock::now());
  if (run.started > formatted("{:%FT%TZ}", now + kMostClockSkew)) {
    throw InputError(
        formatted("run {:.64} started at {:.20}, over {} hours after this machine's time of {:%FT%TZ}: one of "
                  "the two clocks is wrong",
                  run.id, run.started, kMostClockSkew.count(), now));
  }
}

void validate_run(const Run& run) {
  require(!run.id.empty() && run.id.size() <= kLongestId && std::ranges::all_of(run.id, is_id_character),
          "a run's id must be 1 to 64 letters, digits, hyphens or underscores");
  const Result* at = nullptr;
  try {
    require(is_utc_time(run.started), "`started` must be a time such as 2027-01-01T09:30:00Z");
    require(is_name(run.device.name), "the device's name must have 1 to 1024 bytes");
    require(run.device.driver_info.value_or("").size() <= kLongestName, "the driver's info is over 1024 bytes");
    require(run.suite.size() <= kLongestName, "the suite's name is over 1024 bytes");
    require(!run.results.empty(), "it has no results");
    require(run.results.size() <= kMostResults, "it has more than the limit of 100,000 results");
    for (const Result& result : run.results) {
      at = &result;
      validate_result(result);
    }
  } catch (const InputError& error) {
    const std::string place = at == nullptr ? "" : formatted(", result {}", at - run.results.data());
    throw InputError(formatted("run {}{}: {}", run.id, place, error.what()));
  }
  refuse_future_run(run);
}

}  // namespace vkvet
