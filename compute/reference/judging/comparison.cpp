#include "compute/reference/judging/comparison.hpp"

#include <algorithm>
#include <cmath>

#include "base/core/error.hpp"
#include "base/text/text.hpp"
#include "compute/reference/judging/lost_values.hpp"
#include "compute/reference/judging/written_values.hpp"

namespace vkvet::reference {
namespace {

// Bounds are those of the worst case, and can be so wide that garbage lies inside them. So a value agrees only if it
// is also within this share of its own size, or of the size that is usual in its workgroup.
constexpr double kNear = 1.0 / 16;
// Beyond this share it may be legal, but it looks like garbage and not like rounding.
constexpr double kFar = 1.0 / 2;

enum class Verdict { kAgrees, kUndecided, kFarButLegal, kWrong };

double median_magnitude(const WorkgroupResult& workgroup) {
  std::vector<float> magnitudes;
  for (const WrittenBytes& run : workgroup.writes) {
    for_each_value(run, [&](const WrittenValue& value) {
      if (value.float_type && std::isnormal(value.number())) {
        magnitudes.push_back(static_cast<float>(std::abs(value.number())));
      }
    });
  }
  const auto middle = magnitudes.begin() + static_cast<std::ptrdiff_t>(magnitudes.size() / 2);
  std::ranges::nth_element(magnitudes, middle);
  return magnitudes.empty() ? 0 : *middle;
}

// What a float's error is measured by.
double size_of(const WrittenValue& value, double usual_magnitude) {
  return std::max(std::abs(value.number()), usual_magnitude);
}

Verdict verdict_on(const WrittenValue& value, std::uint64_t actual_bits, double usual_magnitude) {
  if (actual_bits == value.bits) {
    return Verdict::kAgrees;
  }
  if (!value.float_type) {
    return value.bound ? Verdict::kWrong : Verdict::kUndecided;
  }
  const double expected = value.number();
  const double actual = float_value(actual_bits, *value.float_type);
  if (!std::isfinite(expected)) {
    // A device may assume that there are no infinities and no NaNs.
    return std::isnan(expected) && std::isnan(actual) ? Verdict::kAgrees : Verdict::kUndecided;
  }
  const double distance = std::abs(actual - expected);
  if (value.bound && (std::isnan(distance) || distance > *value.bound)) {
    return Verdict::kWrong;
  }
  const double smallest_normal = *value.float_type == ScalarType::kF16 ? 0x1p-14 : 0x1p-126;
  const double size = size_of(value, usual_magnitude);
  if (distance <= std::max(kNear * size, smallest_normal)) {
    return Verdict::kAgrees;
  }
  return distance <= kFar * size ? Verdict::kUndecided : Verdict::kFarButLegal;
}

std::string expectation(const WrittenValue& value) {
  const std::string text = value.text_of(value.bits);
  return value.bound > 0 ? formatted("{} within {:.2g}", text, *value.bound) : text;
}

std::span<const std::byte> buffer_after(const Dispatch& dispatch, BuffersAfter after, std::size_t buffer) {
  if (buffer >= after.size() || after[buffer].size() != dispatch.buffers[buffer].bytes.size()) {
    throw InputError(formatted("buffer {} must have {} bytes after the dispatch, as it had before", buffer,
                               dispatch.buffers[buffer].bytes.size()));
  }
  return after[buffer];
}

class WorkgroupComparer {
 public:
  // `excuse` says why a wrong value would prove nothing, if it would not.
  WorkgroupComparer(const WorkgroupResult& workgroup, std::optional<std::string> excuse, Comparison& comparison,
                    LostValues& lost)
      : workgroup_(workgroup),
        excuse_(std::move(excuse)),
        usual_magnitude_(median_magnitude(workgroup)),
        comparison_(comparison),
        lost_(lost) {}

  void compare(const WrittenBytes& run, std::span<const std::byte> before, std::span<const std::byte> after) {
    for_each_value(run, [&](const WrittenValue& value) {
      const std::uint64_t actual = value.bits_in(after);
      WrittenValue judged = value;
      judged.bound = excuse_ ? std::nullopt : value.bound;
      const Verdict verdict = verdict_on(judged, actual, usual_magnitude_);
      count(verdict, run.buffer, value, actual);
      if (verdict != Verdict::kWrong && judged.float_type && judged.bound > 0) {
        look_for_loss(verdict, run.buffer, value, actual, value.bits_in(before));
      }
    });
  }

 private:
  void count(Verdict verdict, std::size_t buffer, const WrittenValue& value, std::uint64_t actual) {
    if (verdict == Verdict::kAgrees) {
      ++comparison_.values.agreeing;
      return;
    }
    if (verdict == Verdict::kWrong) {
      if (comparison_.values.wrong++ == 0) {
        comparison_.first_wrong = {workgroup_.id, buffer, value.offset, expectation(value), value.text_of(actual)};
      }
      return;
    }
    const bool is_first_far = verdict == Verdict::kFarButLegal && !comparison_.first_far;
    if (is_first_far) {
      comparison_.first_far = workgroup_.id;
    }
    if (comparison_.values.undecided++ == 0 || is_first_far) {
      comparison_.why_undecided = formatted(
          "byte {} of buffer {} has {} for {}, and {}", value.offset, buffer, value.text_of(actual), expectation(value),
          excuse_.value_or(value.bound ? "the bound is too wide to tell" : "the specification gives it no bound"));
    }
  }

  void look_for_loss(Verdict verdict, std::size_t buffer, const WrittenValue& value, std::uint64_t actual,
                     std::uint64_t before) {
    const double size = size_of(value, usual_magnitude_);
    if (!std::isnormal(size)) {
      return;
    }
    const bool is_far = verdict == Verdict::kFarButLegal;
    const LostValues::Sighting sighting{.width = *value.bound / size,
                                        .agrees = verdict == Verdict::kAgrees,
                                        .is_far = is_far,
                                        .is_zero = float_value(actual, *value.float_type) == 0,
                                        .is_unchanged = actual == before,
                                        .was_read = is_far && workgroup_.has_read(buffer, value.offset)};
    lost_.note(sighting, [&] {
      return Difference{.workgroup = workgroup_.id,
                        .buffer = buffer,
                        .offset = value.offset,
                        .expected = value.text_of(value.bits),
                        .actual = value.text_of(actual) + (sighting.is_unchanged ? " as before the dispatch" : ""),
                        .tolerance = static_cast<float>(kFar * size)};
    });
  }

  const WorkgroupResult& workgroup_;
  std::optional<std::string> excuse_;
  double usual_magnitude_;
  Comparison& comparison_;
  LostValues& lost_;
};

void compare_untouched_bytes(const Dispatch& dispatch, const Execution& execution, BuffersAfter after,
                             Comparison& comparison) {
  std::map<std::size_t, std::vector<bool>> is_written;
  for (const WorkgroupResult& workgroup : execution.workgroups) {
    for (const WrittenBytes& run : workgroup.writes) {
      std::vector<bool>& flags = is_written[run.buffer];
      flags.resize(dispatch.buffers[run.buffer].bytes.size());
      std::fill_n(flags.begin() + static_cast<std::ptrdiff_t>(run.offset), run.bytes.size(), true);
    }
  }
  for (const auto& [buffer, flags] : is_written) {
    const std::span<const std::byte> before = dispatch.buffers[buffer].bytes;
    for (std::size_t offset = 0; offset < before.size(); ++offset) {
      if (before[offset] != after[buffer][offset] && !flags[offset] && comparison.values.wrong++ == 0) {
        const WrittenValue byte{.offset = offset, .bytes = 1};
        comparison.first_wrong = {std::nullopt, buffer, offset, byte.text_of(byte.bits_in(before)),
                                  byte.text_of(byte.bits_in(after[buffer]))};
      }
    }
  }
}

bool write_alike(const WrittenBytes& a, const WrittenBytes& b) {
  if (a.buffer != b.buffer || a.offset != b.offset || a.bytes.size() != b.bytes.size()) {
    return false;
  }
  bool are_alike = true;
  for_each_value(a, [&](WrittenValue value) {
    value.offset -= a.offset;
    value.bound = value.bound ? std::optional(2 * *value.bound) : std::nullopt;
    are_alike &= verdict_on(value, value.bits_in(b.bytes), 0) != Verdict::kWrong;
  });
  return are_alike;
}

}  // namespace

Comparison compare(const Dispatch& dispatch, const Execution& execution, bool is_whole, BuffersAfter after) {
  Comparison comparison;
  LostValues lost;
  bool has_open_path = false;
  for (const WorkgroupResult& workgroup : execution.workgroups) {
    std::optional<std::string> excuse;
    if (workgroup.open_path) {
      excuse = "a device may legally go another way at " + *workgroup.open_path;
      has_open_path = true;
    } else if (execution.workgroups_interact && !is_whole) {
      excuse = "it may depend on workgroups that did not run";
    }
    WorkgroupComparer comparer(workgroup, excuse, comparison, lost);
    for (const WrittenBytes& run : workgroup.writes) {
      comparer.compare(run, dispatch.buffers[run.buffer].bytes, buffer_after(dispatch, after, run.buffer));
    }
  }
  if (const std::optional<LostValues::Loss> loss = comparison.first_wrong ? std::nullopt : lost.conclude()) {
    comparison.first_wrong = loss->example;
    comparison.values.wrong = loss->values;
    comparison.values.undecided -= loss->values;
  }
  if (is_whole && !has_open_path) {
    compare_untouched_bytes(dispatch, execution, after, comparison);
  }
  return comparison;
}

bool write_alike(const Execution& a, const Execution& b) {
  return std::ranges::equal(a.workgroups, b.workgroups, [](const WorkgroupResult& x, const WorkgroupResult& y) {
    return std::ranges::equal(x.writes, y.writes,
                              [](const WrittenBytes& p, const WrittenBytes& q) { return write_alike(p, q); });
  });
}

}  // namespace vkvet::reference
