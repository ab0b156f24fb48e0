// What the layer writes: messages, and the report.

#include <cstdio>
#include <fstream>
#include <mutex>

#include "base/core/strings.hpp"
#include "base/os/host/host.hpp"
#include "quirks/layer/hooks/hooks.hpp"
#include "quirks/layer/variables.hpp"

namespace vkvet::layer {
namespace {

struct Output {
  const std::optional<std::filesystem::path> report_file = path_variable(kReportVariable);
  std::mutex mutex;
  std::set<std::string> written;
};

// Never destroyed, since programs call Vulkan from their own static destructors.
Output& output() {
  static Output& all = *new Output;
  return all;
}

bool is_new(const std::string& line) {
  const std::scoped_lock lock(output().mutex);
  return output().written.insert(line).second;
}

}  // namespace

void say(std::string_view text) {
  const std::string line = concat("vkvet: ", printable(text), "\n");
  if (is_new(line)) {
    std::fputs(line.c_str(), stderr);
  }
}

bool is_reporting() { return output().report_file.has_value(); }

void report(ReportEvent event, std::string_view device_key, std::string_view value) {
  if (!is_reporting()) {
    return;
  }
  const std::string line = report_line(event, device_key, value);
  if (!is_new(line)) {
    return;
  }
  std::ofstream file(*output().report_file, std::ios::app);
  file << line << std::flush;
  if (!file) {
    say(concat("cannot write ", output().report_file->string()));
  }
}

}  // namespace vkvet::layer
