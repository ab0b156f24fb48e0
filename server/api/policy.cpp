#include <nlohmann/json.hpp>

#include "base/json/json_fields.hpp"
#include "base/text/decode.hpp"
#include "base/text/text.hpp"
#include "db/runs/builds.hpp"
#include "db/runs/policy_store.hpp"
#include "db/store/errors.hpp"
#include "quirks/compare/transitions.hpp"
#include "quirks/formats/policy_json.hpp"
#include "quirks/model/fields.hpp"
#include "quirks/model/setup.hpp"
#include "server/routes.hpp"
#include "server/service.hpp"

namespace vkvet {
namespace {

// The body of a request for policy. A run fits it.
struct Asked {
  Subject subject;
};

}  // namespace

template <>
struct Fields<Asked> {
  static void list(auto& asked, auto field) {
    field("device", asked.subject.device, kRequired);
    field("setup", asked.subject.setup);
    field("capabilities", asked.subject.capabilities);
  }
};

namespace {

Response policy_file(Service& service, const Request& request) {
  const std::scoped_lock lock(service.publishing);
  const std::filesystem::path path = publish_policy(service.history, service.rules);
  // Another server on this folder may replace the file at any time, and begin to reuse it before it is locked.
  while (true) {
    const auto file = std::make_shared<File>(File::open(path, Access::kRead));
    file->lock(Lock::kShared);  // Keeps it from being reused for a later version.
    if (const FileIdentity opened = file->identity(); opened == file_identity(path)) {
      Response response{.type = "application/vnd.sqlite3", .file = file, .file_bytes = opened.bytes};
      return cacheable(request, file_fingerprint(opened), std::move(response));
    }
  }
}

Response device_policy(Service& service, const Request& request) {
  const Transaction db = service.history.read();
  return json_response(policy_json(*service.memos.policy(db, find_build(db, request.text("device")), service.rules)));
}

Response asked_policy(Service& service, const Request& request) {
  Subject subject = read_json<Asked>(parse_json(decode_text(request.body))).subject;
  subject.setup = documented_setup(subject.device, subject.setup);
  const auto builds = lineage_evidence(service.history.read(), subject.device, subject.setup);
  return json_response(policy_json(derive_policy_among(subject, service.rules, builds)));
}

Response transitions(Service& service, const Request& request) {
  const Transaction db = service.history.read();
  const Build build = find_build(db, request.text("device"));
  const auto builds = lineage_evidence(db, build.device, build.setup);
  const auto all = find_transitions(lineage_of({build.device, build.setup}, builds));
  Json items = Json::array();
  const auto first = static_cast<std::size_t>(page_offset(request));
  for (std::size_t i = first; i < all.size() && std::cmp_less_equal(i - first, page_size(request)); ++i) {
    items.push_back(transition_json(all[i]));
  }
  return page_response(request, "transitions", std::move(items));
}

Response rules(Service& service, const Request& /*request*/) {
  Json listed = Json::array();
  std::ranges::transform(service.rules, std::back_inserter(listed), rule_json);
  return json_response({{"rules", listed}});
}

Response rule(Service& service, const Request& request) {
  const auto found = std::ranges::find(service.rules, request.text("rule"), &Rule::name);
  if (found == service.rules.end()) {
    throw NotFound(formatted("no rule is named {:.80}", request.text("rule")));
  }
  return json_response(rule_json(*found));
}

}  // namespace

std::vector<Route> policy_routes() {
  // Requests for the file wait for each other, and must not keep pages waiting too.
  return {{.method = "GET", .path = "/policy.db", .handler = policy_file, .instant = true},
          {"GET", "/api/v1/devices/{device}/policy", device_policy},
          {"GET", "/api/v1/devices/{device}/transitions", transitions, {"offset", "limit"}},
          {"POST", "/api/v1/policy", asked_policy},
          {"GET", "/api/v1/rules", rules},
          {"GET", "/api/v1/rules/{rule}", rule}};
}

}  // namespace vkvet
