#pragma once

#include "quirks/model/capabilities.hpp"
#include "quirks/model/device.hpp"
#include "quirks/model/result.hpp"

namespace vkvet {

inline constexpr const char* kBeyondLimitsNote = "beyond_limits";
inline constexpr const char* kCompileOnlyNote = "compile_only";

// An immutable report of one probe of one device.
struct Run {
  std::string id;       // Unique: a hash of the rest when the probe ended.
  std::string started;  // UTC, as in "2027-01-01T09:30:00Z".
  std::string tool_version;
  std::string suite;
  std::uint32_t seed = 0;
  Device device;
  Setup setup;
  Capabilities capabilities;
  std::map<std::string, std::string> notes;  // The queue family, the memory types chosen, and the like.
  std::vector<Result> results;

  bool went_beyond_limits() const { return notes.contains(kBeyondLimitsNote); }
  bool is_compile_only() const { return notes.contains(kCompileOnlyNote); }

  bool operator==(const Run&) const = default;
};

}  // namespace vkvet
