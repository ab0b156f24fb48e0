#pragma once

// What a report says of the code paths that its program can do without. Each function that takes a situation needs
// `Situation::failure`.

#include "workflows/explain/situation.hpp"

namespace vkvet {

// Those of the program, and then those of its engine.
std::vector<const Trial*> paths_of(const Situation& situation);

// Whether a command or a log shows the path turned on.
bool is_shown_in_use(const Trial& trial, const Situation& situation);

// Whether the report has a run with the change already.
bool was_tried(const Trial& trial, const Situation& situation);

struct BlamedPath {
  std::string path;    // As "flash attention".
  std::string change;  // As "-fa off".
};

// The first path or option that the title or the error names, or without which the author says that it works.
std::optional<BlamedPath> blamed_path(const Situation& situation);

}  // namespace vkvet
