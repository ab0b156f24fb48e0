#pragma once

#include <string>

#include "base/core/embedded.hpp"

namespace vkvet {

// The files of reports/. Each was written for these tests in the layout of a real format. All but the log and the
// summary's second device describe one invented GPU under one driver build.
const EmbeddedFiles& report_fixtures();

inline std::string fixture(std::string_view name) { return std::string(report_fixtures().at(name)); }

inline std::string replaced(std::string text, std::string_view from, std::string_view to) {
  for (std::size_t at = 0; (at = text.find(from, at)) != std::string::npos; at += to.size()) {
    text.replace(at, from.size(), to);
  }
  return text;
}

}  // namespace vkvet
