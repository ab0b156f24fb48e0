#include "base/core/codec_reader.hpp"

namespace vkvet::codec {
namespace {

// Of what is skipped. No record of ours comes near it.
constexpr std::size_t kDeepestNesting = 64;

}  // namespace

std::uint64_t Reader::read_eight_bytes(Header header) {
  expect_sound_record(header.wire == Wire::kEightBytes);
  std::uint64_t bits = 0;
  bytes_.take(sizeof bits).copy(reinterpret_cast<char*>(&bits), sizeof bits);
  return bits;
}

std::size_t Reader::read_count(std::size_t item_bytes) {
  const Header header = read_header();
  expect_sound_record(header.wire == Wire::kList);
  bytes_.spend_on_items(header.number, item_bytes);
  return header.number;
}

Reader::Text& Reader::read_text(Header header) {
  if (header.wire == Wire::kRepeatedText && header.number < texts_.size()) {
    return texts_[header.number];
  }
  expect_sound_record(header.wire == Wire::kText);
  if (header.number == 0) {
    return empty_text_;
  }
  bytes_.spend(sizeof(Text));
  return texts_.emplace_back(Text{bytes_.take(header.number)});
}

const SharedText& Reader::read_shared_text() {
  Text& text = read_text(read_header());
  bytes_.spend(text.bytes.size());  // Whoever uses it may make a copy of each.
  if (text.shared.empty()) {
    text.shared = SharedText(text.bytes);
  }
  return text.shared;
}

Reader::Names Reader::start_names(Header header) const {
  if (header.wire == Wire::kRecord) {
    return {};
  }
  expect_sound_record(header.wire == Wire::kRepeatedNames && header.number < layouts_.size());
  return {.repeated_layout = header.number};
}

std::string_view Reader::take_name(Names& names) {
  if (names.repeated_layout) {
    const std::vector<std::string_view>& earlier = layouts_[*names.repeated_layout].names;
    return names.taken < earlier.size() ? earlier[names.taken++] : std::string_view();
  }
  const Header header = read_header();
  if (header.wire == Wire::kEnd) {
    return {};
  }
  const std::string_view name = read_text(header).bytes;
  expect_sound_record(!name.empty());
  bytes_.spend(sizeof(std::string_view));
  return names.fresh.names.emplace_back(name);
}

void Reader::finish_names(Names& names) {
  if (!names.repeated_layout) {
    bytes_.spend(sizeof(Layout));
    layouts_.push_back(std::move(names.fresh));
  }
}

// Its texts and layouts are noted, since a field that is known may repeat them.
void Reader::skip_value() {
  struct Container {
    std::uint64_t items_left = 0;  // Of a list.
    std::optional<Names> names;    // Of a record.
  };
  const auto has_another_value = [this](Container& container) {
    if (!container.names) {
      return container.items_left-- > 0;
    }
    if (take_name(*container.names).empty()) {
      finish_names(*container.names);
      return false;
    }
    return true;
  };

  std::vector<Container> open;
  do {
    expect_sound_record(open.size() < kDeepestNesting);
    switch (const Header header = read_header(); header.wire) {
      case Wire::kNumber:
        break;
      case Wire::kEightBytes:
        read_eight_bytes(header);
        break;
      case Wire::kText:
      case Wire::kRepeatedText:
        read_text(header);
        break;
      case Wire::kList:
        open.push_back({.items_left = header.number});
        break;
      default:
        open.push_back({.names = start_names(header)});
    }
    while (!open.empty() && !has_another_value(open.back())) {
      open.pop_back();
    }
  } while (!open.empty());
}

}  // namespace vkvet::codec
