#pragma once

// Characters that act on a display instead of showing on it: the C0 and C1 controls, DEL, the line and paragraph
// separators, and the marks, overrides and isolates that change the direction of text. A device's name, a log and an
// upload may hold any of them. For one line of text, see printable() in strings.hpp.

#include <string>
#include <string_view>

namespace vkvet {

// The text with what `replacement` gives for each control. Bytes that are not UTF-8 become U+FFFD, since a terminal
// may take them for C1 controls.
std::string with_controls_replaced(std::string_view text, std::string (*replacement)(char32_t control));

// The text with spaces for its controls, other than line feeds and tabs.
std::string printable_lines(std::string_view text);

}  // namespace vkvet
