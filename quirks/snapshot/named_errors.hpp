#pragma once

#include <filesystem>

#include "base/core/format_error.hpp"

namespace vkvet {

// Calls `read`, and turns what is wrong with the file into an InputError that names it.
auto naming_errors(const std::filesystem::path& path, auto read) {
  try {
    return read();
  } catch (const FormatError& error) {
    throw InputError("cannot use " + path.string() + ": " + error.what());
  }
}

}  // namespace vkvet
