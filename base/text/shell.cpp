#include "base/text/shell.hpp"

#include <algorithm>
#include <cctype>

#include "base/core/strings.hpp"

namespace vkvet {

std::string shell_quoted(std::string_view word) {
  constexpr std::string_view kPlainPunctuation = "_-+=,./:@%";
  const auto is_plain = [&](unsigned char c) {
    return std::isalnum(c) != 0 || kPlainPunctuation.find(static_cast<char>(c)) != std::string_view::npos;
  };
  if (!word.empty() && std::ranges::all_of(word, is_plain)) {
    return std::string(word);
  }
  return concat("'", join(split(word, '\''), R"('\'')"), "'");
}

}  // namespace vkvet
