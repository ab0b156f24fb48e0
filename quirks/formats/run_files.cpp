#include "quirks/formats/run_files.hpp"

#include <fstream>
#include <nlohmann/json.hpp>

#include "base/core/strings.hpp"
#include "quirks/formats/run_json.hpp"

namespace vkvet {
namespace {

constexpr std::size_t kStartBytes = 256;

// The object's text, left open for one more member.
std::string opened_at(const Json& object, std::string_view key) {
  std::string text = dump_json(object);
  text.pop_back();
  return concat(text, ",\"", key, "\":[");
}

}  // namespace

bool starts_as_runs_document(std::string_view bytes) {
  std::string start(bytes.substr(0, kStartBytes));
  // What is left of UTF-16, of a byte-order mark and of any layout is the same.
  std::erase_if(start, [](unsigned char byte) { return byte <= ' ' || byte > '~'; });
  return start.starts_with(R"({"format":"vkvet-runs")");
}

bool may_be_runs_document(const std::filesystem::path& path) {
  if (std::error_code unreadable; path == "-" || std::filesystem::is_fifo(path, unreadable)) {
    return true;
  }
  std::string start(kStartBytes, '\0');
  std::ifstream(path, std::ios::binary).read(start.data(), std::ssize(start));
  return starts_as_runs_document(start);
}

std::string dump_run_document(Run run, const Json& extra) {
  const std::vector<Result> results = std::exchange(run.results, {});
  Json document = runs_document({});
  document.erase("runs");
  document.update(extra);
  Json head = run;
  head.erase("results");
  std::string text = opened_at(document, "runs") + opened_at(head, "results");
  std::string_view separator;
  for (const Result& result : results) {
    text.append(separator).append(dump_json(result));
    separator = ",";
  }
  text += "]}]}";
  return text;
}

}  // namespace vkvet
