#include "workflows/doctor/diagnosis_report.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/text/text.hpp"
#include "workflows/program/apply_advice.hpp"
#include "workflows/program/subject_report.hpp"

namespace vkvet {
namespace {

// In the order of Conclusion.
constexpr std::array<std::string_view, 10> kConclusionNames{"works",      "cured",      "no_cure",      "flaky",
                                                            "flaky_cure", "may_reset",  "reset_before", "no_vulkan",
                                                            "no_device",  "interrupted"};

std::string wrapped_list(std::span<const SettingChange> changes) {
  constexpr std::size_t kColumns = 100;
  std::vector<std::string> lines;
  for (const SettingChange& change : changes) {
    const std::string item = printable(change.describe());
    if (lines.empty() || lines.back().size() + item.size() > kColumns) {
      lines.push_back(concat("  ", item));
    } else {
      lines.back() += concat(", ", item);
    }
  }
  return join(lines, ",\n") + '\n';
}

class Report {
 public:
  Report(const ProgramRequest& request, const Diagnosis& diagnosis)
      : request_(request), diagnosis_(diagnosis), failure_(diagnosis.first_failure()) {}

  std::string text() const {
    std::string text = subject_text(diagnosis_.vulkan);
    if (!diagnosis_.withheld.empty()) {
      text += formatted("Hidden in every run, as expected to reset the GPU: {}. --risky runs without hiding.\n",
                        join(diagnosis_.withheld));
    }
    text += unchanged_runs() + conclusion();
    for (const std::string& note : diagnosis_.notes) {
      text += printable(note) + '\n';
    }
    return text;
  }

 private:
  std::string unchanged_runs() const {
    if (failure_ == nullptr) {
      return "";
    }
    if (failure_->verdict.symptom == RunSymptom::kWrongDispatch) {
      return formatted("As it is, the command ends well, but {}.\n", failure_->verdict.detail);
    }
    std::size_t runs = 0;
    std::size_t failures = 0;
    for (const ProgramAttempt& attempt : diagnosis_.attempts) {
      runs += attempt.settings.empty() ? 1 : 0;
      failures += attempt.settings.empty() && !attempt.verdict.passes() ? 1 : 0;
    }
    return formatted("As it is, the command failed in {} of {}: {}.\n{}", failures, count_of(runs, "run"),
                     failure_->verdict.detail, diagnosis_.last_lines);
  }

  std::string conclusion() const {
    switch (diagnosis_.conclusion) {
      case Conclusion::kWorks:
        return works();
      case Conclusion::kCured:
        return cured();
      case Conclusion::kNoCure:
        return no_cure();
      case Conclusion::kFlakyFailure:
        return concat("No cure is given: it does not fail every time, so a run that passes proves nothing.\n",
                      kMakeItFailAlways);
      case Conclusion::kFlakyCure:
        return formatted("No cure is given: it passed with {}, and then failed with the same.\n{}",
                         describe(*diagnosis_.passing), kMakeItFailAlways);
      case Conclusion::kMayReset:
        return may_reset();
      case Conclusion::kResetBefore:
        return "Nothing was run: this command lost the device the last time, and would reset the GPU again.\n"
               "Save your work, and add --risky to run it and search for a cure.\n";
      case Conclusion::kNoVulkan:
        return without_gpu("never opened Vulkan",
                           "The loader may have found no driver. Or it may be built without Vulkan, or run in a "
                           "container, a sandbox or a service that does not get this environment.");
      case Conclusion::kNoDevice:
        return without_gpu("opened Vulkan but no device",
                           "`vkvet devices` lists the devices; programs often pass over a software one.");
      case Conclusion::kInterrupted:
        break;
    }
    return formatted("Interrupted after {}; nothing is saved.\n{}", runs_made(), unconfirmed());
  }

  std::string works() const {
    if (diagnosis_.has_undefined_shader) {
      return concat("It ends well every time, and no setting is needed.\n", kUndefinedShaderWarning);
    }
    if (diagnosis_.own_check == OwnCheck::kUndecided) {
      return "It ends well every time, but its dispatches could not be judged: `vkvet check` says why.\n"
             "If its results are wrong, say how to tell with --expect, --reference or --test.\n";
    }
    const std::string_view caveat =
        diagnosis_.own_check == OwnCheck::kAgreed
            ? "The dispatches that were sampled are right. If its results are wrong all the same, say how to tell\n"
              "with --expect, --reference or --test.\n"
            : "";
    return formatted("It works: {} passed, and there is nothing to cure.\n{}", runs_made(), caveat);
  }

  std::string cured() const {
    return formatted("\nCure: {}\nIt passed every time with that; the search took {}.{}\n{}{}",
                     printable(describe(*diagnosis_.passing)), runs_made(),
                     diagnosis_.changes_precision ? " The cure changes the precision of its arithmetic." : "",
                     caveat_on_results(), how_to_apply(request_, *diagnosis_.passing));
  }

  std::string no_cure() const {
    std::string text =
        formatted("\nNo cure was found in {}. These were tried, in groups and all together:\n", runs_made());
    text += wrapped_list(diagnosis_.candidates) + closer_output();
    text +=
        "Next:\n"
        "  Run the command on the CPU. If it fails there too, the GPU is not the cause.\n"
        "  Run `vkvet probe`. If the device fails there too, install another version of its driver.\n";
    if (failure_->verdict.symptom == RunSymptom::kWrongOutput) {
      text +=
          "  A GPU may round differently and still be right, above all with a quantised model. Compare less\n"
          "  output, or judge it with a --test that has a tolerance.\n";
    }
    return text +
           "  Give its log to `vkvet explain`, which knows the reported faults.\n"
           "  Otherwise report it to the program's makers, with the output of `vkvet doctor --json`.\n";
  }

  // Where even a sound GPU differs from the reference, the change that mends a fault only makes it differ later.
  std::string closer_output() const {
    const RunVerdict& unchanged = failure_->verdict;
    const auto closer = std::ranges::find_if(diagnosis_.attempts, [&](const ProgramAttempt& attempt) {
      return !attempt.settings.empty() && attempt.verdict.bytes_agreeing > unchanged.bytes_agreeing;
    });
    if (closer == diagnosis_.attempts.end()) {
      return "";
    }
    return formatted("With these settings its output was right for {} instead of {}, so see if it will do:\n  {}\n",
                     count_of(closer->verdict.bytes_agreeing, "byte"), unchanged.bytes_agreeing,
                     command_with(request_, closer->settings));
  }

  std::string may_reset() const {
    const ProgramAttempt& last = diagnosis_.attempts.back();
    std::string text;
    if (&last != failure_) {
      text = formatted("In run {}, with {} changed, {}.\n", diagnosis_.attempts.size(),
                       printable(describe(last.settings)), last.verdict.detail);
    }
    text += "The search stops here, since each try may reset the GPU. Save your work, and add --risky to go on.\n";
    if (last.verdict.symptom == RunSymptom::kHang) {
      text += "If it was only slow, raise --timeout. A server needs --test.\n";
      text += diagnosis_.input_is_open ? "If it waits for input, add </dev/null.\n" : "";
    }
    return text + unconfirmed();
  }

  std::string without_gpu(std::string_view what, std::string_view causes) const {
    const std::string_view meaning =
        failure_ != nullptr ? "so no Vulkan setting can cure it" : "so its passing says nothing about the GPU";
    const bool may_wait =
        failure_ != nullptr && failure_->verdict.symptom == RunSymptom::kHang && diagnosis_.input_is_open;
    return formatted("The command {}, {}.\n{}{}\n{}", what, meaning,
                     failure_ != nullptr ? "It may have failed before it got that far. " : "", causes,
                     may_wait ? "If it waits for input, add </dev/null.\n" : "");
  }

  std::string unconfirmed() const {
    if (!diagnosis_.passing) {
      return "";
    }
    return formatted("Not confirmed, but a run passed with {}:\n  {}\n", printable(describe(*diagnosis_.passing)),
                     command_with(request_, *diagnosis_.passing));
  }

  std::string caveat_on_results() const {
    if (!diagnosis_.remaining_fault.empty()) {
      return formatted("But its results are still wrong, and no setting mends that: {}.\n`vkvet check` says more.\n",
                       diagnosis_.remaining_fault);
    }
    if (diagnosis_.has_undefined_shader) {
      return std::string(kUndefinedShaderWarning);
    }
    return request_.checks_results() || diagnosis_.own_check == OwnCheck::kFoundFault ||
                   diagnosis_.own_check == OwnCheck::kAgreed
               ? ""
               : "Its results were not checked; --expect, --reference or --test does that.\n";
  }

  std::string runs_made() const { return count_of(diagnosis_.attempts.size(), "run"); }

  static constexpr std::string_view kMakeItFailAlways =
      "Give doctor a command that always fails, such as a larger input or a loop that stops at the first failure.\n";

  const ProgramRequest& request_;
  const Diagnosis& diagnosis_;
  const ProgramAttempt* failure_;
};

Json verdict_json(const RunVerdict& verdict) {
  return verdict.passes() ? Json() : Json{{"symptom", to_string(verdict.symptom)}, {"detail", verdict.detail}};
}

}  // namespace

std::string diagnosis_text(const ProgramRequest& request, const Diagnosis& diagnosis) {
  return Report(request, diagnosis).text();
}

Json diagnosis_json(const Diagnosis& diagnosis) {
  const bool is_cured = diagnosis.conclusion == Conclusion::kCured;
  const Json passing = diagnosis.passing ? settings_json(*diagnosis.passing) : Json();
  const ProgramAttempt* failure = diagnosis.first_failure();
  Json attempts = Json::array();
  for (const ProgramAttempt& attempt : diagnosis.attempts) {
    attempts.push_back({{"settings", settings_json(attempt.settings)}, {"failure", verdict_json(attempt.verdict)}});
  }
  Json document = subject_json(diagnosis.vulkan);
  document.update({{"conclusion", kConclusionNames.at(static_cast<std::size_t>(diagnosis.conclusion))},
                   {"cure", is_cured ? passing : Json()},
                   {"unconfirmed", is_cured ? Json() : passing},
                   {"changes_precision", diagnosis.changes_precision},
                   {"has_undefined_shader", diagnosis.has_undefined_shader},
                   {"remaining_fault", diagnosis.remaining_fault.empty() ? Json() : Json(diagnosis.remaining_fault)},
                   {"failure", failure != nullptr ? verdict_json(failure->verdict) : Json()},
                   {"withheld", diagnosis.withheld},
                   {"runs", diagnosis.attempts.size()},
                   {"attempts", attempts}});
  return document;
}

}  // namespace vkvet
