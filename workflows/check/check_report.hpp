#pragma once

#include "base/json/json.hpp"
#include "workflows/check/program_check.hpp"

namespace vkvet {

// A screenful: what was judged and left out, what went wrong first, and what to do next.
std::string check_text(const ProgramCheck& check, bool lists_all);

// The same for shader cases, with a line for each.
std::string cases_text(const ProgramCheck& check);

// Why nothing could be checked.
std::string no_dispatch_text(const ProgramCheck& check);

// {"dispatches": [{"shader", "name", "finding", "outcome", "detail", "case", "device", "pipeline", "number"}],
//  "program", "left_out"}
Json check_json(const ProgramCheck& check);

}  // namespace vkvet
