#include "base/text/lines.hpp"

#include <algorithm>
#include <charconv>

namespace vkvet {
namespace {

constexpr std::string_view kNoBreakSpace = "\xc2\xa0";

// The length of the colour code that starts the text, or 0. A paste often keeps "[1;32m" and loses the escape before
// it.
std::size_t colour_code_length(std::string_view text) {
  std::size_t escape = 0;
  for (const std::string_view spelling : {"\x1b", "^[", "\xef\xbf\xbd", "\xe2\x86\x90"}) {
    escape = text.starts_with(spelling) ? spelling.size() : escape;
  }
  if (!text.substr(escape).starts_with('[')) {
    return 0;
  }
  const std::size_t last = text.substr(0, 32).find_first_not_of("0123456789;", escape + 1);
  if (last == std::string_view::npos) {
    return 0;
  }
  return text.starts_with('\x1b') || (text[last] == 'm' && last > escape + 1) ? last + 1 : 0;
}

std::string without_colour(std::string_view line) {
  std::string plain;
  while (!line.empty()) {
    const std::size_t ordinary = std::min(line.find_first_of("\x1b^[\xc2\xe2\xef"), line.size());
    plain += line.substr(0, ordinary);
    line.remove_prefix(ordinary);
    if (const std::size_t code = colour_code_length(line); code > 0) {
      line.remove_prefix(code);
    } else if (line.starts_with(kNoBreakSpace)) {
      plain += ' ';
      line.remove_prefix(kNoBreakSpace.size());
    } else if (!line.empty()) {
      plain += line.front();
      line.remove_prefix(1);
    }
  }
  return plain;
}

// As in "2027-01-01T09:30:00.1234567Z text".
std::string_view without_time_stamp(std::string_view line) {
  const std::size_t end = line.find_first_not_of("0123456789-T:.");
  return end >= 19 && end < line.size() && line[end] == 'Z' ? line.substr(end + 1) : line;
}

}  // namespace

std::string strip_decoration(std::string_view text) {
  std::string stripped;
  while (!text.empty()) {
    const std::string plain = without_colour(take_line(text));
    std::string_view line = without_time_stamp(plain);
    line.remove_prefix(std::min(line.find_first_not_of("> \t"), line.size()));
    if (!line.starts_with("~~~")) {
      line.remove_prefix(std::min(line.find_first_not_of('`'), line.size()));
      stripped += line.substr(0, line.find_last_not_of("` \t") + 1);
    }
    stripped += '\n';
  }
  return stripped;
}

std::string_view take_line(std::string_view& text) {
  const std::string_view line = text.substr(0, text.find('\n'));
  text.remove_prefix(std::min(line.size() + 1, text.size()));
  return line;
}

std::optional<std::uint64_t> whole_number(std::string_view text) {
  const bool hexadecimal = text.starts_with("0x");
  text.remove_prefix(hexadecimal ? 2 : 0);
  std::uint64_t value = 0;
  const char* last = std::to_address(text.end());
  const auto [end, error] = std::from_chars(std::to_address(text.begin()), last, value, hexadecimal ? 16 : 10);
  return error == std::errc() && end == last ? std::optional(value) : std::nullopt;
}

}  // namespace vkvet
