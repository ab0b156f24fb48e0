#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/core/strings.hpp"

namespace vkvet {

// The text as its program printed it: without colour codes, the quote marks and fences of Markdown, the time stamps of
// a CI log, indentation, or the no-break spaces of a web page.
std::string strip_decoration(std::string_view text);

// Takes the first line off `text`.
std::string_view take_line(std::string_view& text);

inline bool contains(std::string_view text, std::string_view part) { return text.find(part) != std::string_view::npos; }

// Decimal, or hexadecimal after "0x". Empty for anything else, a fraction or a sign included.
std::optional<std::uint64_t> whole_number(std::string_view text);

}  // namespace vkvet
