#include "base/core/codec_writer.hpp"

#include <algorithm>
#include <stdexcept>

#include "base/core/record_bytes.hpp"

namespace vkvet::codec {
namespace {

static_assert(std::endian::native == std::endian::little);

// Above this, eight bytes are shorter than a base-128 number.
constexpr std::uint64_t kLargestInHeader = std::uint64_t{1} << 53;

}  // namespace

bool Writer::start_record(Layout layout, std::size_t fields) {
  if (fields > kMostFields) {
    throw std::logic_error("a stored struct has more fields than a FieldMask has bits");
  }
  const auto earlier = std::ranges::find(layouts_, layout);
  if (earlier == layouts_.end()) {
    write_header(Wire::kRecord);
    return true;
  }
  write_header(Wire::kRepeatedNames, static_cast<std::uint64_t>(earlier - layouts_.begin()));
  return false;
}

void Writer::write_header(Wire wire, std::uint64_t number) {
  append_varint(bytes_, number << kWireBits | static_cast<std::uint64_t>(wire));
}

void Writer::write_number(std::uint64_t value) {
  if (value <= kLargestInHeader) {
    write_header(Wire::kNumber, value);
  } else {
    write_eight_bytes(value);
  }
}

void Writer::write_eight_bytes(std::uint64_t bits) {
  write_header(Wire::kEightBytes);
  const auto bytes = std::bit_cast<std::array<char, sizeof bits>>(bits);
  bytes_.append(bytes.data(), bytes.size());
}

void Writer::write_text(std::string_view text) {
  if (text.empty()) {
    write_header(Wire::kText);
    return;
  }
  const auto [entry, is_new] = text_indices_.try_emplace(text, text_indices_.size());
  if (is_new) {
    write_header(Wire::kText, text.size());
    bytes_ += text;
  } else {
    write_header(Wire::kRepeatedText, entry->second);
  }
}

}  // namespace vkvet::codec
