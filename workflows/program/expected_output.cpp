#include "workflows/program/expected_output.hpp"

#include <algorithm>

#include "base/core/error.hpp"
#include "base/os/files.hpp"
#include "base/os/programs/process_tree.hpp"
#include "base/text/decode.hpp"
#include "base/text/lines.hpp"
#include "base/text/text.hpp"

namespace vkvet {
namespace {

constexpr std::size_t kQuotedBefore = 16;
constexpr std::size_t kQuotedBytes = 48;

std::string_view without_trailing_space(std::string_view text) {
  return text.substr(0, text.find_last_not_of(" \t\n") + 1);
}

std::string comparable(std::string_view bytes) {
  std::string decoded;
  try {
    decoded = decode_text(bytes);
  } catch (const InputError&) {
    return std::string(bytes);  // An image, say.
  }
  std::string text;
  for (std::string_view rest = without_trailing_space(decoded); !rest.empty();) {
    text += without_trailing_space(take_line(rest));
    text += '\n';
  }
  return text;
}

std::string quoted_around(std::string_view text, std::size_t place) {
  const std::size_t start = place - std::min(place, kQuotedBefore);
  return concat("\"", trimmed(printable(text.substr(start, kQuotedBytes))), "\"");
}

}  // namespace

ExpectedOutput ExpectedOutput::from_file(const std::filesystem::path& file) {
  ExpectedOutput expected(read_file(file, ProcessTree::kMostKeptBytes), printable(file.string()));
  if (expected.is_empty()) {
    throw InputError(formatted("{} is empty; it must hold what the program is to print", expected.origin_));
  }
  return expected;
}

ExpectedOutput::ExpectedOutput(std::string_view bytes, std::string origin)
    : text_(comparable(bytes)), origin_(std::move(origin)) {}

std::optional<ExpectedOutput::Divergence> ExpectedOutput::difference(const CommandRun& run) const {
  const std::string actual = comparable(run.output);
  if (actual == text_) {
    return std::nullopt;
  }
  const auto differing = std::ranges::mismatch(actual, text_).in1;
  const auto place = static_cast<std::size_t>(differing - actual.begin());
  const auto line = std::count(actual.begin(), differing, '\n') + 1;
  return Divergence{.bytes_agreeing = place,
                    .detail = formatted("its output differs from {} in line {}: {} instead of {}", origin_, line,
                                        quoted_around(actual, place), quoted_around(text_, place))};
}

}  // namespace vkvet
