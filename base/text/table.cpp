#include "base/text/table.hpp"

#include <algorithm>

#include "base/text/text.hpp"

namespace vkvet {

std::string terminal_table(const Table& table, std::string_view indent) {
  std::vector<std::size_t> widths;
  for (const auto& row : table) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t column = 0; column < row.size(); ++column) {
      widths[column] = std::max(widths[column], row[column].size());
    }
  }
  std::string text;
  for (const auto& row : table) {
    std::string line(indent);
    for (std::size_t column = 0; column < row.size(); ++column) {
      line += formatted("{:{}}", printable(row[column]), widths[column] + 2);
    }
    text += line.substr(0, line.find_last_not_of(' ') + 1) + '\n';
  }
  return text;
}

}  // namespace vkvet
