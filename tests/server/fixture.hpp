#pragma once

#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "quirks/formats/run_json.hpp"
#include "server/service.hpp"
#include "tests/support/sandbox.hpp"
#include "tests/support/synthetic.hpp"

namespace vkvet {

// A long trial is short unless the variable gives its length.
inline std::uint32_t trial_length(const char* variable, std::uint32_t quick) {
  const char* given = std::getenv(variable);
  return given == nullptr ? quick : static_cast<std::uint32_t>(std::stoul(given));
}

inline std::string document_of(const Run& run) { return dump_json(runs_document({&run, 1})); }

inline std::string add_token(History& history, std::string_view name, bool admin = false) {
  Transaction db = history.write();
  std::string secret = create_token(db, name, admin);
  db.commit();
  return secret;
}

inline Request post_request(const std::string& path, const std::string& token, const std::string& body) {
  return {.method = "POST", .path = path, .headers = {{"authorization", "Bearer " + token}}, .body = body};
}

// A service on an empty history, called without a network.
class ServiceTest : public testing::Test {
 public:
  Response get(const std::string& path, const HttpFields& query = {}) {
    return service.answer({.method = "GET", .path = path, .query = query});
  }

  Response post(const std::string& path, const std::string& body = "") {
    return service.answer(post_request(path, token, body));
  }

  Json json(const std::string& path, const HttpFields& query = {}) {
    const Response response = get(path, query);
    EXPECT_EQ(response.status, 200) << path << ": " << response.body;
    return parse_json(response.body);
  }

  vkvet::Run upload(const SyntheticRun& recipe) {
    vkvet::Run run = recipe.make();
    const Response response = post("/api/v1/runs", document_of(run));
    EXPECT_EQ(response.status, 201) << response.body;
    return run;
  }

  Sandbox sandbox;
  Service service{sandbox.home()};
  std::string token = add_token(service.history, "runner");
};

}  // namespace vkvet
