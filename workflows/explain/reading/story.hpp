#pragma once

// The part of a bug report that its author wrote, as against the form around it and the logs in it.

#include <string>
#include <string_view>

namespace vkvet {

struct Story {
  std::string title;      // Empty if the text begins with a heading or a log.
  std::string sentences;  // One to a line, the title first.
};

// Takes what strip_decoration() leaves. It leaves out what the author expected to happen, and ends after some
// pages. Of a text with neither a title nor a heading it keeps only what is plainly a person's remark.
Story story_in(std::string_view text);

}  // namespace vkvet
