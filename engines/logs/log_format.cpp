#include "engines/logs/log_format.hpp"

#include <algorithm>
#include <array>
#include <map>

#include "base/text/lines.hpp"
#include "engines/ggml/logs/format.hpp"
#include "engines/gpt4all/log_format.hpp"
#include "engines/ncnn/log_format.hpp"
#include "engines/wgpu/log_format.hpp"

namespace vkvet {
namespace {

constexpr std::size_t kMostBytesBefore = 80;
constexpr std::size_t kMostLineBytes = 300;
constexpr std::size_t kMostProgramMentions = 100;
constexpr std::size_t kMostDenials = 8;
constexpr std::size_t kMostDenialBytes = 24;

bool continues_character(char byte) { return (static_cast<unsigned char>(byte) & 0xc0U) == 0x80U; }

// An author also names the errors that did not occur.
std::optional<PatternMatch> find_undenied(std::string_view text, const Pattern& pattern) {
  static const Pattern kDenial(R"((?i)\b(?:no|not an?|without(?: any?)?) [`'"]?(?:VK_|vk::)?\z)");
  for (const PatternMatch& match : pattern.find_all(text, kMostDenials)) {
    const std::size_t lead = std::min(match.start, kMostDenialBytes);
    if (!kDenial.occurs_in(text.substr(match.start - lead, lead))) {
      return match;
    }
  }
  return std::nullopt;
}

// A program that is said to work is only there to compare with.
std::optional<std::size_t> first_unpraised(std::string_view text, const Pattern& pattern) {
  static const Pattern kPraise(R"(\A[^.\n]{0,60}(?<!not |n't )\b(?:works?|is working)\b)");
  for (const PatternMatch& match : pattern.find_all(text, kMostProgramMentions)) {
    if (!kPraise.occurs_in(text.substr(match.end(), kMostLineBytes))) {
      return match.start;
    }
  }
  return std::nullopt;
}

}  // namespace

std::span<const LogFormat* const> log_formats() {
  static const std::array kFormats{&gpt4all_log_format(), &ggml_log_format(), &ncnn_log_format(), &wgpu_log_format()};
  return kFormats;
}

const ProgramAdvice& advice_for(const LogFormat& format, std::string_view text) {
  for (const auto marker : {&ProgramMarkers::form, &ProgramMarkers::name, &ProgramMarkers::lines}) {
    std::multimap<std::size_t, const ProgramAdvice*> by_place;
    for (const ProgramAdvice& program : format.programs) {
      const std::optional<Pattern>& pattern = program.markers.*marker;
      if (const std::optional<std::size_t> place = pattern ? first_unpraised(text, *pattern) : std::nullopt) {
        by_place.emplace(*place, &program);
      }
    }
    if (!by_place.empty()) {
      return *by_place.begin()->second;
    }
  }
  return format.programs.front();
}

std::string line_around(std::string_view text, const PatternMatch& match) {
  const std::size_t line_start = match.start == 0 ? 0 : text.rfind('\n', match.start - 1) + 1;
  const std::size_t line_end = std::min(text.find('\n', std::max(match.start, match.end() - 1)), text.size());
  // After a long lead, such as a path or the fields of a structured log, the quotation starts at the match.
  const std::size_t start = match.start - line_start > kMostBytesBefore ? match.start : line_start;
  std::size_t end = std::min(line_end, start + kMostLineBytes);
  while (end < line_end && end > start && continues_character(text[end])) {
    --end;
  }
  std::string line(trimmed(text.substr(start, end - start)));
  std::ranges::replace(line, '\n', ' ');
  return line;
}

void find_errors(std::string_view text, std::span<const ErrorSign> signs, std::vector<LoggedError>& errors) {
  for (const ErrorSign& sign : signs) {
    const std::optional<PatternMatch> match = find_undenied(text, sign.pattern);
    if (!match) {
      continue;
    }
    LoggedError error{.symptom = sign.symptom,
                      .line = line_around(text, *match),
                      .cause = sign.cause,
                      .step = sign.step,
                      .asked_bytes = whole_number((*match)[1]),
                      .limit_bytes = whole_number((*match)[2]),
                      .is_one_allocation = sign.is_one_allocation,
                      .vendor = sign.vendor};
    const auto has_match = [&](const LoggedError& known) { return contains(known.line, (*match)[0]); };
    if (std::ranges::none_of(errors, has_match)) {
      errors.push_back(std::move(error));
    }
  }
}

}  // namespace vkvet
