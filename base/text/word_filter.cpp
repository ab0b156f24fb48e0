#include "base/text/word_filter.hpp"

#include <algorithm>

#include "base/core/strings.hpp"

namespace vkvet {
namespace {

// The last is a no-break space, as text that is copied from a web page has.
constexpr std::string_view kSignsForSpaces[]{"(r)", "(tm)", "\xc2\xae", "\xe2\x84\xa2", "\xc2\xa0"};
constexpr std::string_view kSeparators = " ()[],;\"'`";

bool is_gap(char c) { return c == ' ' || c == '-' || c == '_'; }

bool starts_with_ignoring_gaps(std::string_view text, std::string_view word) {
  for (const char c : text) {
    while (!word.empty() && is_gap(word.front())) {
      word.remove_prefix(1);
    }
    if (!word.empty() && word.front() == c) {
      word.remove_prefix(1);
    } else if (word.empty() || !is_gap(c)) {
      break;
    }
  }
  return word.empty();
}

// Only from the start of one of the text's words, or "m1" would fit "LLVM 15".
bool fits_ignoring_gaps(std::string_view text, std::string_view word) {
  for (std::size_t at = text.find(word.front()); at != std::string_view::npos; at = text.find(word.front(), at + 1)) {
    if ((at == 0 || is_gap(text[at - 1])) && starts_with_ignoring_gaps(text.substr(at), word)) {
      return true;
    }
  }
  return false;
}

bool is_keyword(std::string_view keywords, std::string_view word) {
  for (std::size_t at = keywords.find(word); at != std::string_view::npos; at = keywords.find(word, at + 1)) {
    const std::size_t end = at + word.size();
    if ((at == 0 || keywords[at - 1] == ' ') && (end == keywords.size() || keywords[end] == ' ')) {
      return true;
    }
  }
  return false;
}

bool fits(const Searchable& item, std::string_view word) {
  if (word.starts_with('*')) {
    return matches_glob(word, item.text) || matches_glob(word.substr(1), item.version);
  }
  return item.text.find(word) != std::string_view::npos || item.version.starts_with(word) ||
         is_keyword(item.keywords, word) || fits_ignoring_gaps(item.text, word);
}

}  // namespace

std::string normalised(std::string_view text) {
  const std::string lower = lower_case(printable(text));
  std::string plain;
  for (std::string_view rest = lower; !rest.empty();) {
    const auto* sign = std::ranges::find_if(kSignsForSpaces, [&](std::string_view s) { return rest.starts_with(s); });
    const bool is_sign = sign != std::end(kSignsForSpaces);
    if (!is_sign && kSeparators.find(rest.front()) == std::string_view::npos) {
      plain += rest.front();
    } else if (!plain.empty() && plain.back() != ' ') {
      plain += ' ';
    }
    rest.remove_prefix(is_sign ? sign->size() : 1);
  }
  return std::string(trimmed(plain));
}

WordFilter::WordFilter(std::string_view typed) {
  const std::string plain = normalised(typed);
  for (const std::string_view word : split(plain, ' ')) {
    // Like any other word, a pattern may fit a part of the text.
    const bool is_pattern = word.find('*') != std::string_view::npos;
    words_.push_back(is_pattern ? concat("*", word, "*") : std::string(word));
  }
}

bool WordFilter::matches(const Searchable& item) const {
  return std::ranges::all_of(words_, [&](const std::string& word) { return fits(item, word); });
}

bool WordFilter::matches_text(std::string_view text, std::string_view keywords) const {
  return empty() || matches({.text = normalised(text), .keywords = normalised(keywords)});
}

}  // namespace vkvet
