#pragma once

// What the reports of a gate say, in whichever format.

#include "base/text/table.hpp"
#include "probe/gate/reports.hpp"

namespace vkvet {

// The results of one standing. It points into its gate.
struct Section {
  std::string title;
  bool fails_gate = false;
  std::vector<const Judgement*> rows;
  std::vector<FailureGroup> causes;  // Of the rows that failed.
};

// Those that are not empty, up to `last`.
std::vector<Section> sections_of(const Gate& gate, Standing last);

inline const std::vector<std::string> kColumns{"Result", "Outcome", "Expected", "Detail"};
std::vector<std::string> cells_of(const Judgement& judged);

// The gate's changed statistics under a heading row, and their title.
Table statistics_table(const Gate& gate);
std::string statistics_title(const Gate& gate);

std::string with_symbol(GateVerdict verdict);
std::string title_of(const Gate& gate);
// A line each. If the device is broken, the first says so.
std::vector<std::string> facts_of(const Gate& gate);

}  // namespace vkvet
