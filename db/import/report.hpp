#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "engines/ggml/test_ids.hpp"
#include "quirks/model/run.hpp"

namespace vkvet {

// Several times anything real: a capability report is under 1 MiB, and the log of all of ggml's tests about 5.
inline constexpr std::size_t kMaxReportBytes = std::size_t{32} << 20;
inline constexpr std::size_t kMaxLineBytes = std::size_t{1} << 20;  // In text. JSON may be one line.
inline constexpr std::size_t kMaxReportDevices = 256;

// What somebody else's tool says about one device. Nothing in it was measured by us.
struct Report {
  std::string format;  // "gpuinfo", "profile", "vulkaninfo" or "ggml".
  Device device;       // The name is empty for ggml tests that come without a banner.
  Capabilities capabilities;
  std::vector<GgmlTest> tests;
  std::string fault;  // In a log without tests, the line that tells of a crash or a lost device.

  bool operator==(const Report&) const = default;
};

struct FileContents {
  std::vector<Run> runs;
  std::vector<Report> reports;
};

// Joins two files. A ggml banner that fits exactly one device of another format adds its tests to that device.
void add_contents(FileContents& contents, FileContents more);

// Reads any format that we know, telling it from the content. The result is never empty: for anything else, throws
// InputError with the reason.
FileContents read_reports(std::string_view bytes);

// The same for a file, or for standard input as "-". Errors name the file.
FileContents read_report_file(const std::filesystem::path& path);

}  // namespace vkvet
