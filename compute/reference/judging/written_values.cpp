#include "compute/reference/judging/written_values.hpp"

#include <cstring>

#include "base/text/text.hpp"
#include "compute/reference/values/doubt.hpp"

namespace vkvet::reference {
namespace {

std::optional<float> bound_from(Doubt number_form) {
  return is_bounded(number_form) ? std::optional(bound_of(number_form)) : std::nullopt;
}

// All but its bits.
WrittenValue value_at(const WrittenBytes& run, std::size_t at) {
  const std::uint64_t offset = run.offset + at;
  const auto fits = [&](std::uint32_t bytes) {
    return offset % std::min(bytes, 4U) == 0 && at + bytes <= run.bytes.size();
  };
  const auto doubt_of_word = [&](std::size_t first) { return from_codes(run.doubts[first], run.doubts[first + 2]); };
  if (fits(8) && doubt_of_word(at) == kLowWordOfF64) {
    return {offset, 8, ScalarType::kF64, 0, bound_from(f32_to_number_form(doubt_of_word(at + 4)))};
  }
  const CodeFormat format = format_of_code(run.doubts[at]);
  if (fits(4) && format == CodeFormat::kBits && format_of_code(run.doubts[at + 2]) == CodeFormat::kHighHalfOfF32) {
    return {offset, 4, ScalarType::kF32, 0, bound_from(f32_to_number_form(doubt_of_word(at)))};
  }
  if (fits(2) && (format == CodeFormat::kF16 || format == CodeFormat::kBF16)) {
    const ScalarType type = format == CodeFormat::kF16 ? ScalarType::kF16 : ScalarType::kBF16;
    return {offset, 2, type, 0, bound_from(half_to_number_form(run.doubts[at], format))};
  }
  const std::uint32_t narrow = fits(2) ? 2 : 1;
  const std::uint32_t bytes = fits(4) && run.doubts[at] == run.doubts[at + 2] ? 4 : narrow;
  return {offset, bytes, std::nullopt, 0, bound_from(spread(run.doubts[at]))};
}

}  // namespace

std::uint64_t WrittenValue::bits_in(std::span<const std::byte> buffer) const {
  std::uint64_t other = 0;
  std::memcpy(&other, &buffer[offset], bytes);
  return other;
}

std::string WrittenValue::text_of(std::uint64_t some_bits) const {
  return float_type ? formatted("{:.9g}", float_value(some_bits, *float_type))
                    : "0x" + format_digits(some_bits, 2 * bytes, 16);
}

void for_each_value(const WrittenBytes& run, const std::function<void(const WrittenValue&)>& visit) {
  for (std::size_t at = 0; at < run.bytes.size();) {
    WrittenValue value = value_at(run, at);
    std::memcpy(&value.bits, &run.bytes[at], value.bytes);
    visit(value);
    at += value.bytes;
  }
}

}  // namespace vkvet::reference
