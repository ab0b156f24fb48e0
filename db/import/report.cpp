#include "db/import/report.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <utility>

#include "base/core/error.hpp"
#include "base/os/files.hpp"
#include "base/text/decode.hpp"
#include "base/text/text.hpp"
#include "db/import/formats.hpp"
#include "db/import/lines.hpp"
#include "db/import/report_builder.hpp"
#include "quirks/formats/run_json.hpp"

namespace vkvet {
namespace {

constexpr std::string_view kKnownFormats =
    "vkvet's runs, vulkaninfo's output, a Vulkan Profile, a VulkanCapsViewer report, or a log with ggml's Vulkan "
    "banner "
    "or its test-backend-ops cases";

FileContents read_document(const Json& document) {
  if (document.contains("runs")) {
    FileContents contents{read_runs_document(document), {}};
    if (contents.runs.empty()) {
      throw InputError("its list of runs is empty");
    }
    return contents;
  }
  for (const auto read : {read_gpuinfo, read_profiles}) {
    if (std::vector<Report> reports = read(document); !reports.empty()) {
      return {{}, std::move(reports)};
    }
  }
  throw InputError(formatted("it is JSON, but not {}", kKnownFormats.substr(0, kKnownFormats.find(", or"))));
}

void check_line_lengths(std::string_view text) {
  for (std::size_t number = 1; !text.empty(); ++number) {
    if (take_line(text).size() > kMaxLineBytes) {
      throw InputError(formatted("line {} is longer than the limit of {}", number, format_bytes(kMaxLineBytes)));
    }
  }
}

// A bug report often holds both vulkaninfo's output and a log.
void add_report(std::vector<Report>& reports, Report added) {
  const auto fits = [&](const Report& report) {
    return added.format == "ggml" && report.format != added.format && report.device.name == added.device.name &&
           (!added.device.driver_id || report.device.driver_id == added.device.driver_id);
  };
  if (std::ranges::count_if(reports, fits) != 1) {
    reports.push_back(std::move(added));
    return;
  }
  Report& report = *std::ranges::find_if(reports, fits);
  report.capabilities.features.merge(added.capabilities.features);
  report.capabilities.limits.merge(added.capabilities.limits);
  std::ranges::move(added.tests, std::back_inserter(report.tests));
  report.fault = report.fault.empty() ? added.fault : report.fault;
}

// From the first line that opens an object to the last brace: JSON with warnings before it or prose around it.
std::string_view embedded_object(std::string_view text) {
  const std::size_t start = text.starts_with('{') ? 0 : text.find("\n{");
  return start == std::string_view::npos ? "" : text.substr(start, text.rfind('}') + 1 - start);
}

FileContents read_text_or_json(std::string_view text) {
  // Some programs log in JSON lines, so a text that starts as JSON may still be a log.
  if (trimmed(text).starts_with('{') && trimmed(text).ends_with('}') && !contains(text, "\nggml_vulkan: ")) {
    return read_document(parse_json(text));
  }
  check_line_lengths(text);
  const std::string stripped = strip_decoration(text);
  FileContents contents{{}, read_vulkaninfo(stripped)};
  add_contents(contents, {{}, read_ggml_log(stripped)});
  if (!contents.reports.empty()) {
    return contents;
  }
  if (const std::string_view object = embedded_object(stripped); !object.empty()) {
    return read_document(parse_json(object));
  }
  throw InputError(trimmed(text).empty() ? "it is empty" : formatted("no device found: it is not {}", kKnownFormats));
}

}  // namespace

void add_contents(FileContents& contents, FileContents more) {
  std::ranges::move(more.runs, std::back_inserter(contents.runs));
  std::vector<Report> reports = std::exchange(contents.reports, {});
  std::ranges::move(more.reports, std::back_inserter(reports));
  std::ranges::stable_partition(reports, [](const Report& report) { return report.format != "ggml"; });
  for (Report& report : reports) {
    add_report(contents.reports, std::move(report));
  }
}

FileContents read_reports(std::string_view bytes) {
  if (bytes.size() > kMaxReportBytes) {
    throw InputError(formatted("it is larger than the limit of {}", format_bytes(kMaxReportBytes)));
  }
  FileContents contents = read_text_or_json(decode_text(bytes));
  check_limits(contents.reports);
  return contents;
}

FileContents read_report_file(const std::filesystem::path& path) {
  const std::string bytes = read_file(path, kMaxReportBytes);
  try {
    return read_reports(bytes);
  } catch (const InputError& error) {
    throw InputError(
        formatted("{}: {}", path == "-" ? "standard input" : path.string(), std::string_view(error.what())));
  }
}

}  // namespace vkvet
