#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace vkvet {

// The fields of one row, as ggml writes it or as a spreadsheet saves it again. One that was cut short is left out.
std::vector<std::string> csv_fields(std::string_view line, char separator);

}  // namespace vkvet
