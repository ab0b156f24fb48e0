#pragma once

// The one way in which a search box or a filter matches what a person typed or pasted.

#include <string>
#include <string_view>
#include <vector>

namespace vkvet {

// In lower case, without trademark signs, and with single spaces in place of brackets, commas and quotes.
std::string normalised(std::string_view text);

// Something that words may fit. All three must be normalised().
struct Searchable {
  std::string_view text;      // A word may be any part of it.
  std::string_view keywords;  // With spaces between. A word must be the whole of one.
  std::string_view version;   // A word may be its start.
};

// Every word must fit, in any order and any case. In a word, * stands for any characters, and the spaces and hyphens of
// the text may be left out: "rx7900" fits "RX 7900".
class WordFilter {
 public:
  explicit WordFilter(std::string_view typed);

  bool empty() const { return words_.empty(); }
  bool matches(const Searchable& item) const;

  // For a text that is not normalised.
  bool matches_text(std::string_view text, std::string_view keywords = "") const;

 private:
  std::vector<std::string> words_;
};

}  // namespace vkvet
