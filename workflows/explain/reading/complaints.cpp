#include "workflows/explain/reading/complaints.hpp"

#include "base/text/text.hpp"
#include "workflows/explain/reading/phrases.hpp"
#include "workflows/explain/reading/symptom_phrases.hpp"

namespace vkvet {
namespace {

using enum Symptom;

// An author often tells first what they saw, and later what is behind it. Returns the part of the story in which
// `reason` counts for more than what was `seen`, which is empty for most pairs.
std::string_view where_it_outweighs(Symptom reason, const LoggedError& seen, const Story& story) {
  const bool has_stopped = seen.symptom == kCrash || seen.symptom == kLoadFailure;
  switch (reason) {
    case kDeviceLost:
    case kCompileError:
      return has_stopped ? std::string_view(story.sentences) : "";
    case kOutOfMemory:  // Further down, it is more often a guess than a fact.
      return has_stopped ? std::string_view(story.title) : "";
    case kWrongGpu:
      return seen.symptom == kNoDevice ? std::string_view(story.sentences) : "";
    case kWrong:  // Garbage often comes slowly.
      return seen.symptom == kSlow ? std::string_view(seen.line) : "";
    default:
      return "";
  }
}

std::optional<LoggedError> reason_told_in(const Story& story, const LoggedError& seen) {
  for (const ErrorSign& sign : symptom_phrases()) {
    const std::string_view source = where_it_outweighs(sign.symptom, seen, story);
    if (const std::optional<PatternMatch> match = sign.pattern.find(source)) {
      return LoggedError{sign.symptom, line_around(source, *match)};
    }
  }
  return std::nullopt;
}

// What a program prints when it has gone wrong, short of an error that says how.
std::optional<LoggedError> symptom_shown_in(std::string_view text) {
  static const ErrorSign kSigns[]{
      {Pattern(R"(\?{7}|@{8}|!{7}|G{8}|(?:<unused\d{1,3}>){3})"), kWrong},
      {Pattern("error loading model: "), kLoadFailure},
      {Pattern("(?i)(?:failed|unable) to load (?:the )?model|new_sd_ctx_t failed"), kLoadFailure}};
  std::vector<LoggedError> errors;
  find_errors(text, kSigns, errors);
  return errors.empty() ? std::nullopt : std::optional(errors.front());
}

// The title says more of a vague complaint than the word in `text` that shows it to be one.
std::string quotation_of(const Story& story, std::string_view text, const PatternMatch& match) {
  return story.title.empty() ? line_around(text, match) : line_around(story.title, {0, {story.title}});
}

std::optional<LoggedError> vague_complaint_in(const Story& story, std::string_view text) {
  static const Pattern kVague = any_phrase(
      {
          R"({fails to} \w{2,20}|fail\w{0,4}|unusable|unsupported|wrong|broken?|breaks)",
          "errors?|bugs?|issues?|problems?|regression|exception",
          "I (?:suspect|tried|try|noticed?)|but|however|instead",
          "报错|问题|错误|失败|异常",
      },
      {"(?:no|without) {the}(?:errors?|issues?|problems?)"});
  // A system report has short lines such as "AVX512: Unsupported".
  static const Pattern kField(R"(\A[^:]{1,40}:\s{1,40}(?:\S{1,30} ?){1,2}\z)");
  static const Pattern kErrorOrForm(
      R"((?i)\berror: (?!\[Loader|XDG)|\[ERROR ?\]|returned non-zero exit|)"
      R"(^\W{2,4}(?:What is the (?:issue|bug)|Describe the |What happened|Problem descr|error log))");
  for (const std::string_view sentence : split(story.sentences, '\n')) {
    const std::optional<PatternMatch> match = kVague.find(sentence);
    if (match && (sentence == story.title || !kField.occurs_in(sentence))) {
      return LoggedError{kUnclear, quotation_of(story, sentence, *match)};
    }
  }
  const std::optional<PatternMatch> match = kErrorOrForm.find(text);
  if (!match) {
    return std::nullopt;
  }
  return LoggedError{kUnclear, quotation_of(story, text, *match)};
}

}  // namespace

std::optional<LoggedError> symptom_told_in(std::string_view sentences) {
  std::optional<LoggedError> first;
  std::size_t first_place = sentences.size();
  for (const ErrorSign& sign : symptom_phrases()) {
    const std::optional<PatternMatch> match = sign.pattern.find(sentences);
    if (match && match->start < first_place) {
      first = LoggedError{sign.symptom, line_around(sentences, *match)};
      first_place = match->start;
    }
  }
  return first;
}

std::optional<LoggedError> complaint_in(const Story& story, std::string_view text) {
  if (const std::optional<LoggedError> told = symptom_told_in(story.sentences)) {
    return reason_told_in(story, *told).value_or(*told);
  }
  const std::optional<LoggedError> shown = symptom_shown_in(text);
  return shown ? shown : vague_complaint_in(story, text);
}

bool is_about_another_api(std::string_view text) {
  static const Pattern kVulkan(R"((?i)vul[kc]an|\bvk[_:a-z]|_vk_|radv|spir-?v|ncnn)");
  static const Pattern kOther(
      R"(\b(?:CUDA|ROCm|HIP|SYCL|OpenCL|Metal|D[xX]1[12]|D3D12)\b(?! [Vv]ersion)|ggml[_-](?:cuda|sycl|metal|opencl))");
  return !kVulkan.occurs_in(text) && kOther.occurs_in(text);
}

}  // namespace vkvet
