#include "quirks/evidence/standing.hpp"

#include <algorithm>
#include <limits>
#include <tuple>

#include "base/core/strings.hpp"
#include "quirks/evidence/evidence.hpp"
#include "quirks/model/driver.hpp"
#include "quirks/model/shader_cases.hpp"

namespace vkvet {
namespace {

constexpr std::size_t kStampDigits = 14;
constexpr int kBitsOfVersionPart = 12;

// Two sightings show that a failure recurred, and more show nothing else.
constexpr std::size_t kSightingsKept = 2;

std::uint32_t saturating_sum(std::uint32_t left, std::uint32_t right) {
  return left + std::min(right, std::numeric_limits<std::uint32_t>::max() - left);
}

bool is_other_shader(const Origin& left, const Origin& right) {
  return left.shader != 0 && right.shader != 0 && left.shader != right.shader;
}

// The fault was ours if a newer vkvet changed the shader, and that one passes.
bool is_mended_by(const Failure& failure, const Origin* pass) {
  return pass != nullptr && pass->tool > failure.origin.tool && is_other_shader(*pass, failure.origin);
}

// The greater sighting speaks for a failure. One that reset the GPU is never hidden behind one that did not.
auto weight(const Failure& failure) {
  return std::tuple(failure.origin.tool, resets_gpu(failure.outcome), failure.origin.when,
                    std::string_view(failure.run_id), failure.position);
}

auto shader_of_case(const Failure& failure) { return std::tie(failure.case_id, failure.origin.shader); }

bool is_same_sighting(const Failure& left, const Failure& right) {
  return left.run_id == right.run_id && left.position == right.position;
}

// The user's shader that arrived last is the one that counts.
void forget_other_shaders(ResultRecord& record, const Origin& arrived) {
  std::erase_if(record.failures, [&](const Failure& failure) { return is_other_shader(failure.origin, arrived); });
  if (record.measurement && is_other_shader(record.measurement->origin, arrived)) {
    record.measurement.reset();
  }
}

}  // namespace

Stamp parse_stamp(std::string_view time) {
  std::string digits;
  std::ranges::copy_if(time, std::back_inserter(digits), [](char c) { return c >= '0' && c <= '9'; });
  digits.resize(kStampDigits, '0');
  return std::max<Stamp>(std::stoull(digits), 1);
}

std::string format_stamp(Stamp stamp) {
  const std::string digits = format_digits(stamp, kStampDigits);
  const std::string date = concat(digits.substr(0, 4), "-", digits.substr(4, 2), "-", digits.substr(6, 2));
  const std::string time = concat(digits.substr(8, 2), ":", digits.substr(10, 2), ":", digits.substr(12));
  return concat(date, "T", time, "Z");
}

std::uint64_t tool_order(std::string_view version) {
  constexpr std::uint32_t kLargestPart = (1U << kBitsOfVersionPart) - 1;
  const Version parsed = parse_version(version).value_or(Version{});
  std::uint64_t order = 0;
  for (const std::uint32_t part : parsed.numbers) {
    order = order << kBitsOfVersionPart | std::min(part, kLargestPart);
  }
  return order;
}

Origin origin_of(const Run& run) { return {.tool = tool_order(run.tool_version), .when = parse_stamp(run.started)}; }

Origin origin_of(const Result& result, const Origin& of_run) {
  // Our version says nothing about another engine's shaders. Its results decide no policy, so the clock will do.
  const std::uint64_t tool = result.engine.empty() ? of_run.tool : of_run.when;
  return {tool, of_run.when, result.shader_hash.empty() ? 0 : checksum(result.shader_hash)};
}

std::uint32_t Failure::clean_tries_needed() const {
  if (failures > 1) {
    return 0;
  }
  const std::uint32_t wanted = is_lone_hang() ? 1 : kCleanTriesToClear;
  return wanted - std::min(wanted, clean_tries);
}

bool has_failed(const Result& result) {
  return is_failure(result.outcome) || (result.outcome == Outcome::kPass && result.failures > 0);
}

Failure make_failure(const Run& run, std::size_t position) {
  const Result& result = run.results.at(position);
  const Origin of_run = origin_of(run);
  const std::uint32_t failures = std::max(result.failures, 1U);
  // With no features, the failure of a shader case casts doubt on none.
  const std::vector<std::string> features =
      is_shader_case(result.case_id) ? std::vector<std::string>() : result.features;
  return {.case_id = std::string(without_contents_hash(result.case_id)),
          .origin = origin_of(result, of_run),
          .run_id = run.id,
          .position = static_cast<std::uint32_t>(position),
          .outcome = is_failure(result.outcome) ? result.outcome : Outcome::kWrong,
          .detail = first_line_of(result.detail),
          .features = features_used(result.variant, features, of_run.tool),
          .tuning = result.tuning,
          .seed = result.seed.value_or(run.seed),
          .attempts = std::max(result.attempts, failures),
          .failures = failures};
}

bool speaks_for(const Origin& pass, const Origin& failure) {
  const bool same_shader = pass.shader != 0 && pass.shader == failure.shader;
  return same_shader || pass.tool >= failure.tool;
}

void count_clean_tries(std::span<Failure> of_case, const Origin& pass, std::uint32_t tries) {
  for (Failure& failure : of_case) {
    if (speaks_for(pass, failure.origin)) {
      const std::uint32_t counted = saturating_sum(failure.clean_tries, std::max(tries, 1U));
      failure.clean_tries = std::min(counted, kCleanTriesToClear);
    }
  }
}

void tidy_failures(std::vector<Failure>& failures) {
  std::ranges::sort(failures, [](const Failure& left, const Failure& right) {
    if (shader_of_case(left) != shader_of_case(right)) {
      return shader_of_case(left) < shader_of_case(right);
    }
    return weight(left) > weight(right);
  });
  std::vector<Failure> kept;
  std::size_t sightings = 0;
  for (Failure& failure : failures) {
    const bool same_shader = !kept.empty() && shader_of_case(kept.back()) == shader_of_case(failure);
    if (same_shader && is_same_sighting(kept.back(), failure)) {
      // Two histories hold this run, and may have counted the same later tries.
      kept.back().clean_tries = std::max(kept.back().clean_tries, failure.clean_tries);
      continue;
    }
    sightings = same_shader ? sightings + 1 : 1;
    if (sightings <= kSightingsKept) {
      kept.push_back(std::move(failure));
    }
  }
  failures = std::move(kept);
}

std::optional<Failure> standing_failure(std::span<const Failure> of_case, const Origin* pass) {
  const Failure* weightiest = nullptr;
  std::uint32_t attempts = 0;
  std::uint32_t failures = 0;
  for (const Failure& sighting : of_case) {
    if (!is_mended_by(sighting, pass)) {
      attempts = saturating_sum(attempts, sighting.attempts);
      failures = saturating_sum(failures, sighting.failures);
      if (weightiest == nullptr || weight(sighting) > weight(*weightiest)) {
        weightiest = &sighting;
      }
    }
  }
  if (weightiest == nullptr) {
    return std::nullopt;
  }
  Failure standing = *weightiest;
  standing.attempts = attempts;
  standing.failures = failures;
  const bool outlived = failures < 2 && standing.clean_tries_needed() == 0;
  return outlived ? std::nullopt : std::optional(std::move(standing));
}

bool ResultRecord::add(const Run& run, const Origin& of_run, std::size_t position) {
  const Result& result = run.results.at(position);
  const bool passed = result.outcome == Outcome::kPass;
  if (run.went_beyond_limits()) {
    return false;
  }
  const bool is_measured = passed || result.outcome == Outcome::kUnsupported || result.outcome == Outcome::kCompiled ||
                           fails_unblamed(result);
  if (!is_measured && !has_failed(result)) {
    return false;
  }
  const Origin origin = origin_of(result, of_run);
  if (is_shader_case(result.case_id)) {
    forget_other_shaders(*this, origin);
  }
  if (has_failed(result)) {
    failures.push_back(make_failure(run, position));
    tidy_failures(failures);
    return true;
  }
  const bool failed_in_this_run = std::ranges::count(failures, run.id, &Failure::run_id) > 0;
  if (passed && !failed_in_this_run) {
    count_clean_tries(failures, origin, result.attempts);
  }
  if (measurement && std::tie(passed, origin) < std::tie(measurement->passed, measurement->origin)) {
    return (passed && !failures.empty()) || is_shader_case(result.case_id);
  }
  measurement = {passed, origin, {run.id, static_cast<std::uint32_t>(position)}};
  return true;
}

std::optional<ResultPlace> ResultRecord::standing() const {
  const Origin* pass = measurement && measurement->passed ? &measurement->origin : nullptr;
  if (const auto failure = standing_failure(failures, pass)) {
    return ResultPlace{failure->run_id, failure->position};
  }
  return measurement ? std::optional(measurement->place) : std::nullopt;
}

}  // namespace vkvet
