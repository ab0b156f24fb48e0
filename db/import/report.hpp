#pragma once

// Reads a file of runs or of capability reports, telling its format from its content.

#include <filesystem>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "quirks/model/report.hpp"
#include "quirks/model/run.hpp"

namespace vkvet {

// Several times anything real: a capability report is under 1 MiB, and the log of all of an engine's tests about 5.
inline constexpr std::size_t kMaxReportBytes = std::size_t{32} << 20;
inline constexpr std::size_t kMaxLineBytes = std::size_t{1} << 20;  // In text. JSON may be one line.

struct FileContents {
  std::vector<Run> runs;
  std::vector<Report> reports;
};

// Reads the logs of programs, of which this folder knows nothing. It is given the text without its decoration and the
// reports found so far, which it may add to. It returns whether it understood anything.
using LogReader = std::function<bool(std::string_view text, std::vector<Report>& reports)>;

// Throws InputError, with the reason, if neither a format nor `read_log` finds anything.
FileContents read_reports(std::string_view bytes, const LogReader& read_log = {});

// The same for a file, or for standard input as "-". Errors name the file.
FileContents read_report_file(const std::filesystem::path& path, const LogReader& read_log = {});

}  // namespace vkvet
