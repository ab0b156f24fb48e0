#pragma once

// Regular expressions, in PCRE2's syntax. ^ and $ match at every line. A pattern that is run over a user's text bounds
// each of its repeats, as in .{0,200}, so that its time stays linear.

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace vkvet {

struct PatternMatch {
  std::size_t start = 0;                 // Where in the text it begins.
  std::vector<std::string_view> groups;  // The whole match, then each group. Empty for one that took no part.

  std::size_t end() const { return start + groups.front().size(); }
  std::string_view operator[](std::size_t group) const { return group < groups.size() ? groups[group] : ""; }
};

// Any number of threads may use one at once.
class Pattern {
 public:
  // Throws std::invalid_argument for a malformed expression.
  explicit Pattern(std::string_view expression);

  // The first match that begins at or after `from`. It points into `text`.
  std::optional<PatternMatch> find(std::string_view text, std::size_t from = 0) const;

  // The first `most` matches that do not overlap.
  std::vector<PatternMatch> find_all(std::string_view text, std::size_t most) const;

  // What is left of `text` without the matches.
  std::string removed_from(std::string_view text) const;

  bool occurs_in(std::string_view text) const { return find(text).has_value(); }

 private:
  struct Compiled;
  std::shared_ptr<const Compiled> compiled_;
};

}  // namespace vkvet
