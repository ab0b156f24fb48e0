#include "workflows/repro/excerpt.hpp"

#include <cctype>

#include "base/os/system.hpp"
#include "base/text/text.hpp"
#include "quirks/formats/run_json.hpp"
#include "quirks/model/privacy.hpp"
#include "quirks/model/setup.hpp"

namespace vkvet {
namespace {

void replace_word(std::string& text, std::string_view word, std::string_view with) {
  const auto is_letter = [&](std::size_t at) {
    return at < text.size() && std::isalnum(static_cast<unsigned char>(text[at])) != 0;
  };
  for (std::size_t at = text.find(word); !word.empty() && at != std::string::npos; at = text.find(word, at + 1)) {
    if (!is_letter(at - 1) && !is_letter(at + word.size())) {
      text.replace(at, word.size(), with);
      at += with.size() - 1;
    }
  }
}

}  // namespace

std::string anonymized(std::string_view text) {
  std::string kept = without_folders(text);
  const std::string host = host_name();
  replace_word(kept, host, "HOST");
  replace_word(kept, text_before(host, '.'), "HOST");
  replace_word(kept, user_name(), "USER");
  return kept;
}

Run excerpt(Run run, Result result) {
  // The run may be somebody else's, and its set-up becomes the environment of a program.
  run.setup = documented_setup(run.device, run.setup);
  result.detail = anonymized(result.detail);
  result.log = anonymized(result.log);
  for (auto* texts : {&run.setup, &run.notes}) {
    for (auto& [name, text] : *texts) {
      text = anonymized(text);
    }
  }
  // A kernel built at home may carry its builder's name.
  run.device.kernel = run.device.kernel ? std::optional(anonymized(*run.device.kernel)) : std::nullopt;
  run.results = {std::move(result)};
  run.id = make_run_id(run);
  return run;
}

}  // namespace vkvet
