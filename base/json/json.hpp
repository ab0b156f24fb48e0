#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>
#include <string_view>

namespace vkvet {

using Json = nlohmann::json;

inline constexpr int kMaxJsonDepth = 32;

// Parses untrusted text. Throws InputError if it is malformed, holds a NUL, or nests deeper than kMaxJsonDepth.
Json parse_json(std::string_view text);

// Never throws on invalid UTF-8, which drivers' strings may hold. A negative indent gives one line.
std::string dump_json(const Json& json, int indent = -1);

}  // namespace vkvet
