#include "engines/ggml/logs/csv_row.hpp"

namespace vkvet {
namespace {

constexpr std::size_t kMostColumns = 64;

}  // namespace

std::vector<std::string> csv_fields(std::string_view line, char separator) {
  std::vector<std::string> fields(1);
  bool quoted = false;
  char previous = 0;
  for (const char c : line) {
    if (c == '"') {
      fields.back().append(!quoted && previous == '"' ? "\"" : "");
      quoted = !quoted;
    } else if (c == separator && !quoted && fields.size() < kMostColumns) {
      fields.emplace_back();
    } else {
      fields.back() += c;
    }
    previous = c;
  }
  if (quoted) {
    fields.pop_back();
  }
  return fields;
}

}  // namespace vkvet
