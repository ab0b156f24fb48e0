#pragma once

// The gates of one `ci`, for people and for CI systems. Text from a driver or a report stays text in each.

#include "probe/gate/gate.hpp"

namespace vkvet {

struct GateReport {
  std::vector<Gate> gates;
  std::string problem;  // Why `ci` could not do all that it was asked; empty if it could.

  // The worst of the gates', and incomplete at best if there is a problem.
  GateVerdict verdict() const;
};

std::string terminal_report(const GateReport& report);
std::string markdown_report(const GateReport& report);
// One file that loads nothing else.
std::string html_report(const GateReport& report);
std::string junit_report(const GateReport& report);

}  // namespace vkvet
