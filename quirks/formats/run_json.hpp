#pragma once

#include <span>

#include "base/json/json.hpp"
#include "quirks/model/run.hpp"

namespace vkvet {

inline constexpr std::uint32_t kRunFormatVersion = 1;

// The nouns as JSON. The readers check every value and throw InputError.
void to_json(Json& json, Outcome outcome);
void from_json(const Json& json, Outcome& outcome);
void to_json(Json& json, SkipReason reason);
void from_json(const Json& json, SkipReason& reason);
void to_json(Json& json, const Device& device);
void from_json(const Json& json, Device& device);
void to_json(Json& json, const Capabilities& capabilities);
void from_json(const Json& json, Capabilities& capabilities);
void to_json(Json& json, const Result& result);
void from_json(const Json& json, Result& result);
void to_json(Json& json, const Run& run);
void from_json(const Json& json, Run& run);

// The document that `probe --output` writes: {"format": "vkvet-runs", "version": 1, "runs": [...]}.
Json runs_document(std::span<const Run> runs);
std::vector<Run> read_runs_document(const Json& document);
// The same from UTF-8 text, and much sooner than through parse_json(). The text is freed before the runs are made.
std::vector<Run> parse_runs_document(std::string text);

// For Run::started.
std::string utc_now();

// The id for a finished run.
std::string make_run_id(const Run& run);

}  // namespace vkvet
