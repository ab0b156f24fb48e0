// Documents of runs. Apart from run_json.cpp, which the worker links, so that the worker needs no simdjson.

#include "base/core/error.hpp"
#include "base/json/fast_json.hpp"
#include "base/text/text.hpp"
#include "quirks/formats/run_json.hpp"
#include "quirks/model/fields.hpp"
#include "quirks/model/privacy.hpp"

namespace vkvet {
namespace {

// The parser that says where a text is malformed can take fifty times its size in memory.
constexpr std::size_t kMostDiagnosedBytes = std::size_t{2} << 20;

struct Document {
  std::uint32_t version = kRunFormatVersion;
  std::vector<Run> runs;
};

// Whoever wrote the document may have kept more than we do.
std::vector<Run> scrubbed(std::vector<Run> runs) {
  for (Run& run : runs) {
    scrub(run);
  }
  return runs;
}

// The parser's index of the text, which is nearly as large, goes with it.
simdjson::error_code parse_into(simdjson::dom::document& document, const std::string& text) {
  simdjson::dom::parser parser;
  const simdjson::error_code error = parser.allocate(text.size(), kMaxJsonDepth);
  return error != simdjson::SUCCESS ? error : parser.parse_into_document(document, text).error();
}

}  // namespace

template <>
struct Fields<Document> {
  static void list(auto& document, auto field) {
    // The version comes first: the rest of a newer document may not read.
    field("version", document.version);
    if (document.version > kRunFormatVersion) {
      throw InputError(formatted("the runs are in format {}, and this vkvet reads up to {}: upgrade it",
                                 document.version, kRunFormatVersion));
    }
    field("runs", document.runs, kRequired);
  }
};

Json runs_document(std::span<const Run> runs) {
  return {{"format", "vkvet-runs"}, {"version", kRunFormatVersion}, {"runs", Json::array_t(runs.begin(), runs.end())}};
}

std::vector<Run> read_runs_document(const Json& document) { return scrubbed(read_json<Document>(document).runs); }

std::vector<Run> parse_runs_document(std::string text) {
  simdjson::dom::document document;
  const simdjson::error_code error = parse_into(document, text);
  if (error != simdjson::SUCCESS && text.size() > kMostDiagnosedBytes) {
    throw InputError(concat("malformed JSON: ", simdjson::error_message(error)));
  }
  if (error != simdjson::SUCCESS) {
    return read_runs_document(parse_json(text));  // Which says what is wrong, and where.
  }
  text.clear();
  text.shrink_to_fit();
  return scrubbed(read_json<Document>(FastJson{document.root()}).runs);
}

}  // namespace vkvet
