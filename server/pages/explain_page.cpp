// The page that explains a pasted report. It stores nothing.

#include <nlohmann/json.hpp>

#include "base/text/text.hpp"
#include "server/pages/pages.hpp"
#include "server/routes.hpp"

namespace vkvet {
namespace {

constexpr std::size_t kMostExplained = 16;

}  // namespace

Json explain_page(const PageContext& context) {
  const Request& request = context.request;
  if (request.method != "POST") {
    return {{"devices", Json::array()}};
  }
  Question question{.given = {.device = request.text("device"), .driver_version = request.text("driver_version")}};
  if (const std::string id = request.text("case"); !id.empty()) {
    question.cases.push_back(id);
  }
  Input input;
  if (const std::string report = request.text("report"); !trimmed(report).empty() || question.given.device.empty()) {
    add_bytes(input, report);
  }
  if (input.log.devices.size() + input.runs.size() > kMostExplained) {
    throw InputError(
        formatted("this page shows at most {} devices or runs; `vkvet explain` takes more", kMostExplained));
  }
  return explanation_json(explain(input, question, {context.rules, context.plan, {&context.db}}));
}

}  // namespace vkvet
