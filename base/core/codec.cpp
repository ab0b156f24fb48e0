#include "base/core/codec.hpp"

namespace vkvet::codec {
namespace {

static_assert(std::endian::native == std::endian::little);

// Above this, eight bytes are shorter than a base-128 number.
constexpr std::uint64_t kLargestInHeader = std::uint64_t{1} << 53;

// Of what is skipped. No record of ours comes near it.
constexpr std::size_t kDeepestNesting = 64;

}  // namespace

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

void Writer::write_name(const char* name) {
  KnownName& known = known_names_.at(reinterpret_cast<std::uintptr_t>(name) % known_names_.size());
  if (known.address == name) {
    write_header(Wire::kRepeatedText, known.index);
  } else {
    known = {name, write_text(name)};
  }
}

std::size_t Writer::write_text(std::string_view text) {
  if (text.empty()) {
    write_header(Wire::kText);
    return 0;
  }
  const auto [entry, is_new] = text_indices_.try_emplace(text, text_indices_.size());
  if (is_new) {
    write_header(Wire::kText, text.size());
    bytes_ += text;
  } else {
    write_header(Wire::kRepeatedText, entry->second);
  }
  return entry->second;
}

std::uint64_t Reader::read_eight_bytes(Header header) {
  expect(header.wire == Wire::kEightBytes);
  std::uint64_t bits = 0;
  take(sizeof bits).copy(reinterpret_cast<char*>(&bits), sizeof bits);
  return bits;
}

std::string_view Reader::read_new_text(Header header) {
  expect(header.wire == Wire::kText);
  if (header.number == 0) {
    return {};
  }
  return texts_.emplace_back(take(header.number));
}

std::size_t Reader::read_count(std::size_t item_bytes) {
  const Header header = read_header();
  expect(header.wire == Wire::kList && header.number <= rest_.size());
  spend(header.number * item_bytes);
  return header.number;
}

void Reader::skip_value(Header header) {
  // For each list or record that is open, how many more values it has. A record runs until its end.
  constexpr std::uint64_t kUntilEnd = std::numeric_limits<std::uint64_t>::max();
  std::vector<std::uint64_t> open;
  while (true) {
    switch (header.wire) {
      case Wire::kNumber:
        break;
      case Wire::kEightBytes:
        take(sizeof(std::uint64_t));
        break;
      case Wire::kText:
      case Wire::kRepeatedText:
        read_text(header);  // A field that is known may repeat it.
        break;
      case Wire::kList:
      case Wire::kRecord:
        expect(open.size() < kDeepestNesting);
        open.push_back(header.wire == Wire::kList ? header.number : kUntilEnd);
        break;
      default:
        expect(header.wire == Wire::kEnd && !open.empty() && open.back() == kUntilEnd);
        open.pop_back();
    }
    while (!open.empty() && open.back() == 0) {
      open.pop_back();
    }
    if (open.empty()) {
      return;
    }
    if (open.back() != kUntilEnd) {
      --open.back();
    }
    header = read_header();
  }
}

std::string_view Reader::take(std::uint64_t count) {
  expect(count <= rest_.size());
  const std::string_view taken = rest_.substr(0, count);
  rest_.remove_prefix(count);
  return taken;
}

void Reader::spend(std::size_t bytes) {
  expect(bytes <= bytes_left_);
  bytes_left_ -= bytes;
}

}  // namespace vkvet::codec
