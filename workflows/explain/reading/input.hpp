#pragma once

// All that some files say: their runs, their devices, and what went wrong.

#include <filesystem>

#include "engines/logs/log.hpp"
#include "quirks/model/run.hpp"
#include "workflows/explain/reading/story.hpp"

namespace vkvet {

// The format of a device that only a person or a tool such as inxi describes.
inline constexpr std::string_view kDescribedFormat = "text";

struct Input {
  std::vector<Run> runs;
  // Its devices are those of capability reports too. Only `devices_in` says which devices the answer is about.
  Log log;
  std::vector<Device> described;  // By a tool such as inxi, or else in prose.
  std::optional<Device> accused;  // The GPU that a report's title complains of, perhaps only by its vendor or type.
  std::string text;               // Of all files that are no JSON report, without its decoration.
  Story story;                    // Of that text.
};

// Each adds one file, and throws InputError if it can make nothing of it.
void add_bytes(Input& input, std::string_view bytes);
void add_file(Input& input, const std::filesystem::path& path);

// What the person who asks knows beyond the files. An empty field says nothing.
struct GivenIdentity {
  std::string device;  // Picks a device of the files by part of its name, or names one that they lack.
  std::string driver;
  std::string driver_version;
  std::string os;
};

// The devices that the input is about, with as much of their identity as the files or `given` tell. Errors that come
// with no device get one without a name. Throws InputError for a `given` that cannot be.
std::vector<LoggedDevice> devices_in(const Input& input, const GivenIdentity& given);

}  // namespace vkvet
