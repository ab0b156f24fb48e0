#include "base/core/controls.hpp"

#include <algorithm>
#include <array>
#include <optional>

namespace vkvet {
namespace {

constexpr std::string_view kReplacementCharacter = "\xef\xbf\xbd";

struct Range {
  char32_t first = 0;
  char32_t last = 0;

  constexpr bool holds(char32_t code) const { return code >= first && code <= last; }
};

constexpr Range kVisibleAscii{0x20, 0x7e};
constexpr Range kSurrogates{0xd800, 0xdfff};
constexpr std::array kControls{
    Range{0x00, 0x1f},      // C0.
    Range{0x7f, 0x9f},      // DEL and C1.
    Range{0x061c, 0x061c},  // The Arabic letter mark.
    Range{0x200e, 0x200f},  // The left-to-right and right-to-left marks.
    Range{0x2028, 0x202e},  // The line and paragraph separators, the embeddings and the overrides.
    Range{0x2066, 0x2069},  // The isolates.
};

// How UTF-8 writes the characters of one range. The lookup library uses this file, and links no Unicode library.
struct Encoding {
  Range lead_bytes;
  std::size_t length = 0;
  Range codes;
};

constexpr std::array kEncodings{
    Encoding{{0x00, 0x7f}, 1, {0x0, 0x7f}},
    Encoding{{0xc0, 0xdf}, 2, {0x80, 0x7ff}},
    Encoding{{0xe0, 0xef}, 3, {0x800, 0xffff}},
    Encoding{{0xf0, 0xf7}, 4, {0x10000, 0x10ffff}},
};
constexpr Range kContinuationBytes{0x80, 0xbf};
constexpr int kBitsPerContinuation = 6;

struct Character {
  char32_t code = 0;
  std::size_t length = 0;
};

// Nothing if the text does not start with valid UTF-8.
std::optional<Character> first_character(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text.front());
  const auto* encoding = std::ranges::find_if(kEncodings, [&](const Encoding& e) { return e.lead_bytes.holds(lead); });
  if (encoding == kEncodings.end() || text.size() < encoding->length) {
    return std::nullopt;
  }
  char32_t code = lead - encoding->lead_bytes.first;
  for (const char c : text.substr(1, encoding->length - 1)) {
    const auto byte = static_cast<unsigned char>(c);
    if (!kContinuationBytes.holds(byte)) {
      return std::nullopt;
    }
    code = (code << kBitsPerContinuation) | (byte - kContinuationBytes.first);
  }
  if (!encoding->codes.holds(code) || kSurrogates.holds(code)) {
    return std::nullopt;
  }
  return Character{code, encoding->length};
}

bool is_control(char32_t code) {
  return std::ranges::any_of(kControls, [&](Range range) { return range.holds(code); });
}

std::size_t visible_ascii_length(std::string_view text) {
  const auto is_visible = [](unsigned char byte) { return kVisibleAscii.holds(byte); };
  return static_cast<std::size_t>(std::ranges::find_if_not(text, is_visible) - text.begin());
}

}  // namespace

std::string with_controls_replaced(std::string_view text, std::string (*replacement)(char32_t control)) {
  std::string safe;
  safe.reserve(text.size());
  while (!text.empty()) {
    std::size_t length = visible_ascii_length(text);
    if (length > 0) {
      safe += text.substr(0, length);
    } else if (const auto character = first_character(text)) {
      length = character->length;
      safe += is_control(character->code) ? replacement(character->code) : std::string(text.substr(0, length));
    } else {
      length = 1;
      safe += kReplacementCharacter;
    }
    text.remove_prefix(length);
  }
  return safe;
}

std::string printable_lines(std::string_view text) {
  return with_controls_replaced(text, [](char32_t control) {
    const bool lays_out = control == '\n' || control == '\t';
    return std::string(1, lays_out ? static_cast<char>(control) : ' ');
  });
}

}  // namespace vkvet
