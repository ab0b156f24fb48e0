#include "workflows/explain/reading/story.hpp"

#include <utility>

#include "base/core/strings.hpp"
#include "base/text/lines.hpp"
#include "base/text/pattern.hpp"

namespace vkvet {
namespace {

constexpr std::size_t kMostStoryBytes = 16'384;

// In a bare log, what reads like prose is mostly the program's or its model's.
bool is_a_persons_remark(std::string_view line) {
  static const Pattern kFirstPerson(R"(\b(?:I|[Mm]y|[Ww]e)\b)");
  static const Pattern kSubject(R"((?i)\b(?:vulkan|gpus?|drivers?|cpu|crash\w{0,3}|errors?)\b)");
  static const Pattern kPlainComplaint(R"((?i)\b(?:gibberish|garbage|garbled|crashes|hangs|freezes)\b)");
  return (kFirstPerson.occurs_in(line) && kSubject.occurs_in(line)) || kPlainComplaint.occurs_in(line);
}

bool is_log_or_code(std::string_view line) {
  static const Pattern kSign(
      R"(\A(?:\[?\d{2,4}[-:./]\d\d[-:./]|\d{1,2}\.\d\d\.\d{3}|\[(?:INFO|DEBUG|WARN|ERROR|TRACE|mvk|\d|[EWID] )|#\d|at \S|)"
      R"(\w{1,40}_\w{1,60} {0,40}[:(]|VK_(?!ERROR)|[\w.\[\]]{1,60} {1,60}= |[A-Z]:\\|[.~]?[/\\]|[$%!+@|{}]|PS |--?\w|)"
      R"(time=|thread '|(?:main|srv|slot|load|init|WARNING|warning|ERROR)[: ] |(?:let|var|fn|cmake|sudo) ))");
  // A system's or a container's log puts its own words in front, and these tools print whole sentences.
  static const Pattern kToolsLine(
      R"(\btime=\d{4}|\w\[\d{1,7}\]: |\A(?:[\w-]{1,40} {1,40}\| |[*=]{3}|[A-Z_\d]{2,40}\(\w{1,20}=|)"
      R"('DISPLAY'|error: XDG|Testing \d|Welcome to|Log start|Loading model|- (?:Press|Not using system)))");
  static const Pattern kCaption(R"(\A[\w ]{1,40}:\z)");
  return kSign.occurs_in(line) || kToolsLine.occurs_in(line) ||
         (kCaption.occurs_in(line) && !is_a_persons_remark(line));
}

// A heading of an issue's form, in Markdown or in bold.
bool is_heading(std::string_view line) {
  static const Pattern kHeading(R"(\A(?:(?:\[\]\(url\))?#{2,6} |\*\*[^*]{1,80}\*\*:?\z))");
  return kHeading.occurs_in(line);
}

bool is_form_text(std::string_view line) {
  static const Pattern kForm(
      R"((?i)\A(?:[-*] \[[ x]\]|_No response_|If applicable, |A clear and concise|)"
      R"(Please (?:post|provide|describe|include) |Steps to reproduce the behavior|\W{0,4}Expected\b))");
  return kForm.occurs_in(line);
}

std::string without_markup(std::string_view line) {
  static const Pattern kMarkup(R"(!\[[^\]]{0,200}\]|\(?https?://[^\s)]{1,500}\)?|</?[a-z][^>]{0,500}>|\*\*|`|\A# )");
  return std::string(trimmed(kMarkup.removed_from(line)));
}

void add_sentences(std::string& sentences, std::string paragraph) {
  static const Pattern kSpaceBetween(R"((?<=[\w)]{2}[.!?])(?<!vs\.|etc\.|Misc\.) (?=\w))");
  for (const PatternMatch& space : kSpaceBetween.find_all(paragraph, paragraph.size())) {
    paragraph[space.start] = '\n';
  }
  sentences.append(paragraph).push_back('\n');
}

// What a heading says of the author's findings stays with the sentence under it.
std::string label_of(std::string_view heading) {
  static const Pattern kFinding(
      R"((?i)\b(?:(?:root |likely |probable )?cause|mechanism|diagnosis|workarounds?|(?<!expected |like |desired )solution)\b(?!.{0,40}tried))");
  const std::optional<PatternMatch> finding = kFinding.find(heading);
  return finding ? concat((*finding)[0], ": ") : "";
}

}  // namespace

Story story_in(std::string_view text) {
  static const Pattern kExpectation(R"((?i)expect(?!.{0,40}(?:observed|actual|issue)))");
  Story story;
  text = trimmed(text);
  bool is_first = true;
  bool has_headings = false;
  bool is_expectation = false;
  std::string label;
  while (!text.empty() && story.sentences.size() < kMostStoryBytes) {
    const std::string_view line = take_line(text);
    const bool is_title = std::exchange(is_first, false);
    if (is_heading(line)) {
      has_headings = true;
      is_expectation = kExpectation.occurs_in(line);
      label = label_of(line);
      continue;
    }
    if (line.ends_with(':') && is_log_or_code(line)) {
      label = label_of(line);
    }
    if (line.empty() || line.size() > kMostStoryBytes || is_expectation || is_form_text(line) || is_log_or_code(line)) {
      continue;
    }
    std::string plain = without_markup(line);
    if (is_title) {
      story.title = plain;
      story.sentences = plain + "\n";
    } else if (!plain.empty() && (has_headings || !story.title.empty() || is_a_persons_remark(plain))) {
      add_sentences(story.sentences, std::exchange(label, "") + plain);
    }
  }
  return story;
}

}  // namespace vkvet
