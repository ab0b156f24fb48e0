#include "workflows/explain/answer_text.hpp"

#include "base/text/text.hpp"

namespace vkvet {
namespace {

constexpr std::size_t kLabelWidth = 9;
constexpr std::size_t kTextWidth = 120 - kLabelWidth;

// Whole, since it may be copied.
std::string line(std::string_view label, std::string_view text) {
  return text.empty() ? "" : formatted("{:{}}{}\n", label, kLabelWidth, printable(text));
}

// Broken between words.
std::string paragraph(std::string_view label, std::string_view text) {
  std::string lines;
  while (!text.empty()) {
    std::size_t end = text.size() <= kTextWidth ? text.size() : text.rfind(' ', kTextWidth);
    end = end != std::string_view::npos ? end : std::min(text.find(' '), text.size());
    lines += line(lines.empty() ? label : "", text.substr(0, end));
    text.remove_prefix(std::min(end + 1, text.size()));
  }
  return lines;
}

std::string cause_lines(const Cause& cause) {
  std::string_view lead;
  if (cause.confidence == Cause::Confidence::kLikely) {
    lead = "Likely: ";
  } else if (cause.confidence == Cause::Confidence::kPossible) {
    lead = "Possibly: ";
  }
  return paragraph(cause.confidence == Cause::Confidence::kKnown ? "Known" : "Cause",
                   concat(lead, cause.text, cause.versions.empty() ? "" : " ", cause.versions));
}

std::string rule_lines(const Answer& answer) {
  if (!answer.cause || answer.cause->rule.empty()) {
    return "";
  }
  const Cause& cause = *answer.cause;
  const std::string_view basis = cause.is_reproduced ? "reproduced" : "reported";
  const std::string others = answer.other_rules.empty() ? "" : "Or else " + join(answer.other_rules);
  return line("Rule", formatted("{}, {}: {}", cause.rule, basis, cause.link)) + paragraph("", others);
}

std::string measured_lines(const ExplainedDevice& device) {
  if (device.measured.empty()) {
    return "";
  }
  const MeasuredBuild& build = device.measured.front();
  const std::string_view what =
      build.counts ? "This very build" : "This GPU and driver version, though perhaps not this build,";
  const std::string found = build.failures == 0 ? "no standing failure" : count_of(build.failures, "standing failure");
  const std::string where = build.is_pulled ? "On the server that it was pulled from" : "Under `vkvet serve`";
  return paragraph("Measured", formatted("{} was probed on {:.10}, with {}. {}: /device?key={}", what,
                                         format_stamp(build.probed), found, where, build.key));
}

}  // namespace

std::string answer_text(const Answer& answer, const ExplainedDevice& device) {
  std::string text = paragraph("Broken", answer.alert);
  text += paragraph("Device", answer.description);
  text += paragraph("Also", answer.others);
  text += paragraph("Problem", answer.problem);
  text += line("", answer.quotation);
  text += line("Case", answer.case_id.value_or(""));
  text += answer.cause ? cause_lines(*answer.cause) : "";
  text += paragraph("Next", answer.next.text);
  text += line("", answer.next.command);
  text += paragraph("Ask for", answer.request);
  text += rule_lines(answer);
  text += measured_lines(device);
  return text;
}

}  // namespace vkvet
