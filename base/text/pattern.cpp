#include "base/text/pattern.hpp"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "base/text/text.hpp"

namespace vkvet {
namespace {

PCRE2_SPTR bytes_of(std::string_view text) { return reinterpret_cast<PCRE2_SPTR>(text.data()); }

}  // namespace

struct Pattern::Compiled {
  std::unique_ptr<pcre2_code, decltype(&pcre2_code_free)> code;
};

Pattern::Pattern(std::string_view expression) {
  int error = 0;
  PCRE2_SIZE place = 0;
  pcre2_code* code = pcre2_compile(bytes_of(expression), expression.size(), PCRE2_MULTILINE, &error, &place, nullptr);
  if (code == nullptr) {
    throw std::invalid_argument(formatted("the pattern {} is malformed at character {}", expression, place));
  }
  compiled_ = std::make_shared<const Compiled>(Compiled{{code, pcre2_code_free}});
  pcre2_jit_compile(code, PCRE2_JIT_COMPLETE);  // If the system forbids this, PCRE2 interprets the pattern.
}

std::optional<PatternMatch> Pattern::find(std::string_view text, std::size_t from) const {
  const pcre2_code* code = compiled_->code.get();
  const std::unique_ptr<pcre2_match_data, decltype(&pcre2_match_data_free)> data(
      pcre2_match_data_create_from_pattern(code, nullptr), pcre2_match_data_free);
  const int groups = pcre2_match(code, bytes_of(text), text.size(), from, 0, data.get(), nullptr);
  if (groups <= 0) {
    return std::nullopt;
  }
  const PCRE2_SIZE* bounds = pcre2_get_ovector_pointer(data.get());
  PatternMatch match{bounds[0], {}};
  for (std::size_t group = 0; std::cmp_less(group, groups); ++group) {
    const PCRE2_SIZE start = bounds[2 * group];
    const PCRE2_SIZE end = bounds[2 * group + 1];
    match.groups.push_back(start == PCRE2_UNSET ? std::string_view() : text.substr(start, end - start));
  }
  return match;
}

std::vector<PatternMatch> Pattern::find_all(std::string_view text, std::size_t most) const {
  std::vector<PatternMatch> matches;
  for (std::size_t from = 0; matches.size() < most;) {
    std::optional<PatternMatch> match = find(text, from);
    if (!match) {
      break;
    }
    from = std::max(match->end(), match->start + 1);
    matches.push_back(std::move(*match));
  }
  return matches;
}

std::string Pattern::removed_from(std::string_view text) const {
  std::string rest;
  std::size_t from = 0;
  for (const PatternMatch& match : find_all(text, text.size())) {
    rest += text.substr(from, match.start - from);
    from = match.end();
  }
  return rest.append(text.substr(from));
}

}  // namespace vkvet
