#include "db/import/report.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <utility>

#include "base/core/error.hpp"
#include "base/os/files.hpp"
#include "base/text/decode.hpp"
#include "base/text/lines.hpp"
#include "base/text/text.hpp"
#include "db/import/formats.hpp"
#include "db/import/report_builder.hpp"
#include "quirks/formats/run_files.hpp"
#include "quirks/formats/run_json.hpp"

namespace vkvet {
namespace {

constexpr std::string_view kJsonFormats = "vkvet's runs, a Vulkan Profile or a VulkanCapsViewer report";

// A longer document of runs is read only as that, and never as a part of a bug report.
constexpr std::size_t kMostSlowlyReadRunBytes = std::size_t{2} << 20;

FileContents only_runs(std::vector<Run> runs) {
  if (runs.empty()) {
    throw InputError("its list of runs is empty");
  }
  return {std::move(runs), {}};
}

FileContents read_document(const Json& document) {
  if (document.contains("runs")) {
    return only_runs(read_runs_document(document));
  }
  for (const auto read : {read_gpuinfo, read_profiles}) {
    if (std::vector<Report> reports = read(document); !reports.empty()) {
      return {{}, std::move(reports)};
    }
  }
  throw InputError(formatted("it is JSON, but not {}", kJsonFormats));
}

void check_line_lengths(std::string_view text) {
  for (std::size_t number = 1; !text.empty(); ++number) {
    if (take_line(text).size() > kMaxLineBytes) {
      throw InputError(formatted("line {} is longer than the limit of {}", number, format_bytes(kMaxLineBytes)));
    }
  }
}

// From the first line that opens an object to the last brace: JSON with warnings before it or prose around it.
std::string_view embedded_object(std::string_view text) {
  const std::size_t start = text.starts_with('{') ? 0 : text.find("\n{");
  if (start == std::string_view::npos) {
    return {};
  }
  const std::string_view rest = text.substr(start);
  const std::size_t last_brace = rest.rfind('}');
  return last_brace == std::string_view::npos ? rest : rest.substr(0, last_brace + 1);
}

// Programs log in JSON too, so only these keys make it one of our formats, in which any fault is an error.
bool has_report_keys(std::string_view json) {
  static constexpr std::string_view kKeys[]{R"("runs")", R"("reportversion")", R"("profiles")", R"("deviceName")"};
  return std::ranges::any_of(kKeys, [&](std::string_view key) { return contains(json, key); });
}

FileContents read_text_or_json(std::string_view text, const LogReader& read_log) {
  if (trimmed(text).starts_with('{') && trimmed(text).ends_with('}') && has_report_keys(text)) {
    return read_document(parse_json(text));
  }
  std::string stripped = strip_decoration(text);
  FileContents contents{{}, read_vulkaninfo(stripped)};
  std::string_view object = embedded_object(stripped);
  if (contents.reports.empty() && has_report_keys(object)) {
    contents = read_document(parse_json(object));
    stripped.erase(static_cast<std::size_t>(object.data() - stripped.data()), object.size());
    object = {};
  }
  if (!trimmed(text).starts_with('{')) {
    check_line_lengths(stripped);
  }
  const bool is_log = read_log && read_log(stripped, contents.reports);
  if (is_log || !contents.reports.empty() || !contents.runs.empty()) {
    return contents;
  }
  if (!object.empty()) {
    return read_document(parse_json(object));
  }
  throw InputError(
      trimmed(text).empty()
          ? "it is empty"
          : formatted("no device found: it is not vulkaninfo's output, the log of a known program, {}", kJsonFormats));
}

}  // namespace

FileContents read_reports(std::string_view bytes, const LogReader& read_log) {
  if (bytes.size() > kMaxReportBytes) {
    throw InputError(formatted("it is larger than the limit of {}", format_bytes(kMaxReportBytes)));
  }
  FileContents contents = read_text_or_json(decode_text(bytes), read_log);
  check_limits(contents.reports);
  return contents;
}

FileContents read_report_file(const std::filesystem::path& path, const LogReader& read_log) {
  const std::string bytes = read_file(path, may_be_runs_document(path) ? kMostRunFileBytes : kMaxReportBytes);
  try {
    if (starts_as_runs_document(bytes)) {
      std::string text = decode_text(bytes);
      if (bytes.size() > kMostSlowlyReadRunBytes || trimmed(text).ends_with('}')) {
        return only_runs(parse_runs_document(std::move(text)));
      }
    }
    return read_reports(bytes, read_log);
  } catch (const InputError& error) {
    const std::string name = path == "-" ? "standard input" : path.string();
    throw InputError(formatted("{}: {}", name, std::string_view(error.what())));
  }
}

}  // namespace vkvet
