#include "quirks/model/privacy.hpp"

#include <algorithm>

#include "base/core/strings.hpp"
#include "quirks/model/setup.hpp"

namespace vkvet {
namespace {

constexpr std::string_view kAroundPaths = " \t\r\n\"'`=:,;()[]<>{}|";
constexpr std::string_view kQuotes = "\"'`";
constexpr std::string_view kSeparators = "/\\";
constexpr std::string_view kElision = "...";

// Case ids and the relative paths in a driver's assertions have slashes too, and are worth keeping.
bool is_private_path(std::string_view word) {
  const bool is_absolute = word.find_first_of(kSeparators) == 0 && word.find_last_of(kSeparators) > 0;
  const bool is_in_a_home = word.starts_with("~/") || word.find("/home/") != std::string_view::npos;
  return is_absolute || is_in_a_home;
}

// The last name of a home folder is its user's.
std::string shortened(std::string_view path) {
  const std::size_t last_separator = path.find_last_of(kSeparators);
  const std::string_view parent = path.substr(0, last_separator);
  const bool is_a_home = parent.ends_with("home") || parent.ends_with("Users");
  return concat(kElision, is_a_home ? "" : path.substr(last_separator));
}

// How much of `text` is one word. A path in quotes may have spaces in it.
std::size_t word_length(std::string_view text, char before) {
  const std::size_t plain = std::clamp<std::size_t>(text.find_first_of(kAroundPaths), 1, text.size());
  if (kQuotes.find(before) == std::string_view::npos || !is_private_path(text.substr(0, plain))) {
    return plain;
  }
  const std::size_t end = text.find_first_of(std::string{before, '\n'});
  return end != std::string_view::npos && text[end] == before ? std::max(end, plain) : plain;
}

}  // namespace

std::string without_folders(std::string_view text) {
  if (text.find_first_of(kSeparators) == std::string_view::npos) {
    return std::string(text);
  }
  std::string kept;
  while (!text.empty()) {
    const std::string_view word = text.substr(0, word_length(text, kept.empty() ? ' ' : kept.back()));
    kept += is_private_path(word) ? shortened(word) : std::string(word);
    text.remove_prefix(word.size());
  }
  return kept;
}

void scrub(Result& result) {
  result.detail = without_folders(result.detail);
  result.log = without_folders(result.log);
}

void scrub(Run& run) {
  run.setup = documented_setup(run.device, run.setup);
  for (auto& [name, note] : run.notes) {
    note = without_folders(note);
  }
  for (Result& result : run.results) {
    scrub(result);
  }
}

}  // namespace vkvet
