#include "engines/ggml/logs/test_output.hpp"

#include <algorithm>
#include <set>

#include "base/core/error.hpp"
#include "base/core/strings.hpp"
#include "base/text/lines.hpp"
#include "engines/ggml/logs/csv_row.hpp"
#include "engines/ggml/logs/format.hpp"
#include "engines/logs/common_errors.hpp"

namespace vkvet {
namespace {

constexpr std::string_view kNoVerdict = "the output stops before this case's verdict";
constexpr std::string_view kNotChecked = "ggml did not check this case's result";
constexpr std::size_t kMostDetail = 300;

void conclude(GgmlTest& test, Outcome outcome, std::string_view detail) {
  test.outcome = outcome;
  test.detail = trimmed(detail).substr(0, kMostDetail);
}

// `message` is what ggml says of a case that did not pass.
void conclude_failure(GgmlTest& test, std::string_view message) {
  // Nearly all are of the form "ERR = 0.25 > 0.0005", and need not be searched for a fault.
  const bool is_mismatch = contains(message, " > ") || message.empty();
  conclude(test, is_mismatch ? Outcome::kWrong : announced_fault(message).value_or(Outcome::kWrong), message);
}

// Whether `text`, which follows a case's name, settles it. Newer versions print the error `before` the name.
bool read_verdict(GgmlTest& test, std::string_view before, std::string_view text) {
  if (text.ends_with("FAIL")) {
    conclude_failure(test, std::string(before).append(text.substr(0, text.size() - 4)));
  } else if (text == "OK" || text.ends_with(" OK")) {
    conclude(test, Outcome::kPass, "");
  } else if (text.starts_with("not supported") || text == "NOT SUPPORTED") {
    conclude(test, Outcome::kUnsupported, "ggml does not support this case on the device");
  } else if (text == "SUPPORTED" || text.find(" runs - ") != std::string_view::npos) {
    conclude(test, Outcome::kSkipped, kNotChecked);
  } else {
    return false;
  }
  return true;
}

bool is_op_name(std::string_view text) {
  return !text.empty() && text.front() >= 'A' &&
         text.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_") == std::string_view::npos;
}

class TestOutputReader {
 public:
  void read(std::string_view line) {
    if (read_backend(line) || read_csv_heading(line) || read_console_case(line) || read_csv_case(line) ||
        read_failing_list(line)) {
      return;
    }
    if (awaits_verdict_) {
      read_continuation("", line);
    }
  }

  std::vector<GgmlTest> tests;

 private:
  // "Backend 1/2: Vulkan0", and formerly "Backend 2/2 (Vulkan0)".
  bool read_backend(std::string_view line) {
    const std::size_t name = line.find_first_of(":(");
    if (!line.starts_with("Backend ") || name == std::string_view::npos || !contains(line.substr(0, name), "/")) {
      return false;
    }
    backend_ = trimmed(line.substr(name + 1, line.find(')', name) - name - 1)).substr(0, kMostDetail);
    awaits_verdict_ = false;
    return true;
  }

  bool read_console_case(std::string_view line) {
    for (std::size_t from = 0, close = 0; (close = line.find("):", from)) != std::string_view::npos; from = close + 2) {
      const std::string_view head = line.substr(from, close - from);
      const std::size_t open = head.rfind('(');
      const std::string_view before_params = head.substr(0, open);
      const std::string_view op = before_params.substr(before_params.find_last_of(" \t") + 1);
      if (open != std::string_view::npos && is_op_name(op) && contains(head.substr(open), "=")) {
        tests.push_back({backend_, std::string(op), std::string(head.substr(open + 1)), Outcome::kSkipped,
                         std::string(kNoVerdict)});
        read_continuation(line.substr(0, from + open - op.size()), trimmed(line.substr(close + 2)));
        return true;
      }
    }
    return false;
  }

  // The summary names the failed cases again, without a verdict. An excerpt may have only that.
  bool read_failing_list(std::string_view line) {
    if (line == "Failing tests:") {
      in_failing_list_ = true;
      awaits_verdict_ = false;
      for (; named_ < tests.size(); ++named_) {
        if (tests[named_].outcome != Outcome::kPass) {
          not_passed_.insert(tests[named_].name());
        }
      }
      return true;
    }
    const std::string_view op = text_before(line, '(');
    in_failing_list_ = in_failing_list_ && (line.empty() || (is_op_name(op) && line.ends_with(')')));
    if (in_failing_list_ && !line.empty() && !not_passed_.contains(line)) {
      const std::string_view params = line.substr(op.size() + 1, line.size() - op.size() - 2);
      tests.push_back({backend_, std::string(op), std::string(params), Outcome::kWrong, ""});
    }
    return in_failing_list_;
  }

  // A driver's own messages may come between a case's name and its verdict. "Aborted" follows the real cause.
  void read_continuation(std::string_view before, std::string_view text) {
    GgmlTest& test = tests.back();
    awaits_verdict_ = !read_verdict(test, before, text);
    const std::optional<Outcome> fault = awaits_verdict_ ? announced_fault(text) : std::nullopt;
    const bool is_first = test.outcome == Outcome::kSkipped;
    const bool says_more = test.outcome == Outcome::kCrash && fault != Outcome::kCrash;
    if (fault && (is_first || says_more)) {
      conclude(test, *fault, text);
    }
  }

  bool read_csv_heading(std::string_view written) {
    const std::string line = lower_case(written);
    const std::size_t separator = line.find_first_of(",;\t");
    if (!contains(line, "op_name") || !contains(line, "op_params") || separator == std::string_view::npos) {
      return false;
    }
    separator_ = line[separator];
    quoted_ = line.ends_with('"');
    columns_ = csv_fields(line, separator_);
    return true;
  }

  bool read_csv_case(std::string_view line) {
    if (columns_.empty()) {
      return false;
    }
    const std::vector<std::string> fields = csv_fields(line, separator_);
    const auto field = [&](std::string_view name) -> std::optional<std::string_view> {
      const auto is_named = [&](std::string_view column) { return trimmed(column) == name; };
      const auto index = static_cast<std::size_t>(std::ranges::find_if(columns_, is_named) - columns_.begin());
      return index < std::min(fields.size(), columns_.size()) ? std::optional(trimmed(fields[index])) : std::nullopt;
    };
    if (!is_op_name(field("op_name").value_or("")) || !field("op_params")) {
      return false;
    }
    // ggml prints the size of an error to the same stream, so it ends up in front of the first field.
    std::string first(field("backend_name").value_or(""));
    std::erase(first, '"');
    const std::string before = first.substr(0, first.rfind(' ') + 1);
    GgmlTest& test = tests.emplace_back(first.substr(before.size()), std::string(*field("op_name")),
                                        std::string(*field("op_params")));
    awaits_verdict_ = false;
    const auto is_false = [&](std::string_view name) {
      const std::string value = lower_case(field(name).value_or(""));
      return value.starts_with('0') || value == "false";
    };
    // Tab-separated rows lose their empty last fields when lines are trimmed.
    const auto error = separator_ == '\t' ? field("error_message").value_or("") : field("error_message");
    if (is_false("supported")) {
      read_verdict(test, "", "not supported");
    } else if (!field("supported") || !error || (quoted_ && !line.ends_with('"'))) {
      conclude(test, Outcome::kSkipped, kNoVerdict);
    } else if (lower_case(field("test_mode").value_or("")) != "test") {
      conclude(test, Outcome::kSkipped, kNotChecked);
    } else if (!error->empty() || is_false("passed")) {
      conclude_failure(test, concat(before, *error));
    } else {
      conclude(test, Outcome::kPass, "");
    }
    return true;
  }

  std::string backend_;
  bool awaits_verdict_ = false;  // The last case does.
  bool in_failing_list_ = false;
  std::set<std::string, std::less<>> not_passed_;  // The names among the first `named_` tests.
  std::size_t named_ = 0;
  char separator_ = ',';
  bool quoted_ = false;  // Then a row that does not end in a quote was cut short.
  std::vector<std::string> columns_;
};

}  // namespace

std::optional<Outcome> announced_fault(std::string_view line) {
  std::vector<LoggedError> errors;
  find_errors(line, ggml_log_format().errors, errors);
  find_errors(line, common_errors(), errors);
  if (errors.empty()) {
    return contains(line, "failed to allocate") ? std::optional(Outcome::kOutOfMemory) : std::nullopt;
  }
  const std::optional<Outcome> outcome = outcome_of(std::ranges::min(errors, {}, &LoggedError::symptom).symptom);
  return outcome == Outcome::kUnsupported ? std::nullopt : outcome;
}

void check_test_count(std::size_t count) {
  if (count > kMaxGgmlTests) {
    throw InputError(
        concat("it has more than the limit of ", std::to_string(kMaxGgmlTests), " cases of test-backend-ops"));
  }
}

std::vector<GgmlTest> read_ggml_tests(std::string_view text) {
  const std::string stripped = strip_decoration(text);
  TestOutputReader reader;
  for (std::string_view rest = stripped; !rest.empty();) {
    reader.read(take_line(rest));
    check_test_count(reader.tests.size());
  }
  return std::move(reader.tests);
}

}  // namespace vkvet
