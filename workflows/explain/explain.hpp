#pragma once

// The policy for the devices in somebody's report or log. Stores nothing.

#include "db/store/sql.hpp"
#include "quirks/formats/policy_json.hpp"
#include "workflows/explain/reading/input.hpp"

namespace vkvet {

// The variants of a case on a device, which only the kernels know. Throws InputError for a case that we do not have.
using CasePlanner = std::function<PlannedCase(std::string_view case_id, const Capabilities& capabilities)>;

struct Question {
  std::vector<std::string> cases;
  GivenIdentity given;
};

// {"devices": [...], "ggml_env": {...}}. A device is policy_json() with "format", "missing" and "reported"; each of its
// cases also has "limits" and "variants". `history` may be null; otherwise what it measured on the same build counts.
Json explain(const Input& input, const Question& question, std::span<const Rule> rules, const CasePlanner& plan,
             Connection* history);

// That JSON for a terminal.
std::string explanation_text(const Json& explanation);

}  // namespace vkvet
