#include <random>
#include <set>

#include "base/os/files.hpp"
#include "base/text/text.hpp"
#include "db/runs/runs.hpp"
#include "quirks/snapshot/snapshot.hpp"
#include "tests/server/fixture.hpp"

namespace vkvet {
namespace {

using testing::HasSubstr;

class Api : public ServiceTest {
 public:
  static std::string device_path(const vkvet::Run& run) {
    return "/api/v1/devices/" + build_key(run.device, run.setup);
  }
  Json coopmat(const vkvet::Run& run) { return json(device_path(run) + "/policy")["features"]["coopmat"]; }
};

const Json& resolved(const Json& description, const Json& item) {
  return item.contains("$ref") ? description.at(Json::json_pointer(item["$ref"].get<std::string>().substr(1))) : item;
}

// Checks types and required keys, which is all that the description says of a reply.
void expect_fits(const Json& description, const Json& root_schema, const Json& root) {
  std::vector<std::pair<const Json*, const Json*>> left{{&root_schema, &root}};
  while (!left.empty()) {
    const Json& schema = resolved(description, *left.back().first);
    const Json& value = *left.back().second;
    left.pop_back();
    const std::string types = schema.at("type").dump();
    EXPECT_TRUE(types.find(value.type_name()) != std::string::npos ||
                (value.is_number_integer() && types.find("integer") != std::string::npos))
        << value << " is no " << types;
    for (const Json& key : schema.value("required", Json::array())) {
      EXPECT_TRUE(value.is_null() || value.contains(key)) << key << " is not in " << value;
    }
    for (const auto& item : value.items()) {
      if (value.is_array()) {
        left.emplace_back(&schema.at("items"), &item.value());
      } else if (schema.contains("properties") && schema["properties"].contains(item.key())) {
        left.emplace_back(&schema["properties"][item.key()], &item.value());
      } else if (schema.contains("additionalProperties")) {
        left.emplace_back(&schema["additionalProperties"], &item.value());
      }
    }
  }
}

TEST_F(Api, TheDescriptionListsExactlyTheRoutes) {
  const Json description = json("/api/v1/openapi.json");
  std::set<std::string> described;
  for (const auto& [path, operations] : description["paths"].items()) {
    for (const auto& [method, operation] : operations.items()) {
      std::set<std::string> query;
      for (const Json& listed : operation.value("parameters", Json::array())) {
        if (const Json& parameter = resolved(description, listed); parameter["in"] == "query") {
          query.insert(parameter["name"].get<std::string>());
        }
      }
      described.insert(formatted("{} {}?{} {}", method, path, join(query), operation.contains("security")));
    }
  }
  std::set<std::string> routed;
  for (const Route& route : service.routes) {
    if (route.path.starts_with("/api/") || description["paths"].contains(route.path)) {
      routed.insert(formatted("{} {}?{} {}", route.method == "GET" ? "get" : "post", route.path,
                              join(std::set(route.query.begin(), route.query.end())), route.needs_token));
    }
  }
  EXPECT_THAT(described, testing::ContainerEq(routed));
}

TEST_F(Api, RepliesFitTheDescription) {
  const auto good = upload({.driver = 1, .serial = 1});
  const auto bad = upload({.driver = 2, .serial = 2, .matrix_fails = true});
  const std::map<std::string, std::string> examples{{"{run}", bad.id},
                                                    {"{device}", build_key(bad.device, {})},
                                                    {"{rule}", service.rules.at(0).name},
                                                    {"result", bad.results[0].id()},
                                                    {"before", good.id},
                                                    {"after", bad.id}};
  const Json description = json("/api/v1/openapi.json");
  for (const auto& [pattern, operations] : description["paths"].items()) {
    const Json::json_pointer schema("/get/responses/200/content/application~1json/schema");
    if (!operations.contains(schema)) {
      continue;
    }
    std::string path;
    for (const auto part : split(std::string_view(pattern).substr(1), '/')) {
      path += concat("/", part.starts_with('{') ? examples.at(std::string(part)) : part);
    }
    HttpFields query;
    for (const Json& parameter : operations["get"].value("parameters", Json::array())) {
      if (parameter.value("required", false) && parameter["in"] == "query") {
        query.emplace(parameter["name"], examples.at(parameter["name"]));
      }
    }
    SCOPED_TRACE(path);
    expect_fits(description, operations[schema], json(path, query));
  }
}

TEST_F(Api, AnUploadNeedsALiveToken) {
  const std::string body = document_of(SyntheticRun{}.make());
  EXPECT_EQ(service.answer({.method = "POST", .path = "/api/v1/runs", .body = body}).status, 401);
  {
    Transaction db = service.history.write();
    revoke_token(db, "runner");
    db.commit();
  }
  EXPECT_EQ(post("/api/v1/runs", body).status, 401);
  EXPECT_EQ(json("/api/v1/runs")["runs"].size(), 0);
}

TEST_F(Api, AnUploadIsIdempotentAndARunNeverChanges) {
  vkvet::Run run = upload({});
  EXPECT_EQ(post("/api/v1/runs", document_of(run)).status, 200);
  EXPECT_EQ(read_runs_document(json("/api/v1/runs/" + run.id.substr(0, 5))), std::vector{run});
  run.seed = 1;
  EXPECT_EQ(post("/api/v1/runs", document_of(run)).status, 409);
}

TEST_F(Api, PagesLeadToTheNext) {
  const auto first = upload({.driver = 1, .serial = 1});
  const auto second = upload({.driver = 2, .serial = 2});
  EXPECT_EQ(json("/api/v1/runs", {{"limit", "1"}})["next"], "/api/v1/runs?limit=1&after=" + second.id);
  const Json last = json("/api/v1/runs", {{"limit", "1"}, {"after", second.id}});
  EXPECT_EQ(last["runs"][0]["id"], first.id);
  EXPECT_EQ(last["next"], nullptr);

  const std::string results = "/api/v1/runs/" + first.id + "/results";
  const Json page = json(results, {{"case", "*@*a*"}, {"limit", "1"}, {"offset", "1"}});
  EXPECT_EQ(page["results"], Json::array({first.results[2]}));
  EXPECT_EQ(page["next"], results + "?case=%2A%40%2Aa%2A&limit=1&offset=2");
  EXPECT_EQ(json(results, {{"outcome", "failed"}})["results"].size(), 0);
}

TEST_F(Api, MistakesAreNamed) {
  EXPECT_THAT(get("/api/v1/runs", {{"drivr", "radv"}}).body, HasSubstr("no parameter `drivr`"));
  EXPECT_THAT(get("/api/v1/runs", {{"limit", "0"}}).body, HasSubstr("from 1 to 1000"));
  EXPECT_THAT(get("/api/v1/comparison").body, HasSubstr("`before` is missing"));
  EXPECT_EQ(get("/api/v1/devices/none").status, 404);
  EXPECT_EQ(post("/api/v1/devices").headers["Allow"], "GET");
}

TEST_F(Api, PolicyFollowsARetraction) {
  const auto good = upload({.serial = 1});
  const auto bad = upload({.serial = 2, .matrix_fails = true});
  EXPECT_EQ(coopmat(good)["verdict"], "deny");
  EXPECT_EQ(parse_json(post("/api/v1/runs/" + bad.id + "/retract").body)["retracted"], Json::array({bad.id}));
  EXPECT_EQ(coopmat(good)["verdict"], "allow");
  EXPECT_EQ(post("/api/v1/runs", document_of(bad)).status, 200);
  EXPECT_EQ(coopmat(good)["verdict"], "allow");
}

TEST_F(Api, OnlyItsUploaderOrAnAdminRetractsARun) {
  const auto run = upload({});
  token = add_token(service.history, "other");
  const auto others = upload({.serial = 1});
  EXPECT_EQ(post("/api/v1/runs/" + run.id + "/retract").status, 403);
  EXPECT_EQ(post("/api/v1/tokens/runner/retract").status, 403);
  token = add_token(service.history, "boss", true);
  EXPECT_EQ(post("/api/v1/tokens/runner/retract").status, 200);
  const Json left = json("/api/v1/runs")["runs"];
  ASSERT_EQ(left.size(), 1);
  EXPECT_EQ(left[0]["id"], others.id);
}

TEST_F(Api, ADriverThatWasNeverProbedInheritsAFailure) {
  upload({.driver = 1, .matrix_fails = true});
  const Json policy = parse_json(post("/api/v1/policy", dump_json(SyntheticRun{.driver = 2}.make())).body);
  EXPECT_EQ(policy["features"]["coopmat"]["verdict"], "deny");
  EXPECT_EQ(policy["features"]["coopmat"]["source"], "inherited");
  EXPECT_EQ(policy["features"]["fp16"]["verdict"], "unknown");
}

TEST_F(Api, ThePolicyFileKeepsItsTagUntilSomethingChanges) {
  const auto fetch = [&](const std::string& tag) {
    return service.answer({.method = "GET", .path = "/policy.db", .headers = {{"if-none-match", tag}}});
  };
  const std::string tag = fetch("").headers.at("ETag");
  EXPECT_EQ(fetch(tag).status, 304);
  upload({});
  EXPECT_EQ(fetch(tag).status, 200);
}

TEST_F(Api, ThePolicyFileHasEveryUploadAndADownloadInProgressNeverChanges) {
  const auto bytes_of = [](const Response& download) {
    std::string bytes(download.file->identity().bytes, '\0');
    bytes.resize(download.file->read_at(0, bytes));
    return bytes;
  };
  upload({.driver = 9});
  const Response slow = get("/policy.db");
  const std::string bytes = bytes_of(slow);
  for (std::uint32_t driver = 1; driver <= 6; ++driver) {
    upload({.driver = driver, .serial = driver, .matrix_fails = driver % 2 == 1});
    const std::string copy = sandbox.write("copy.db", bytes_of(get("/policy.db")));
    EXPECT_EQ(verify_snapshot(copy).builds, driver + 1);
    const Policy unprobed = policy_from(copy, {SyntheticRun{.driver = 8}.make().device});
    EXPECT_EQ(unprobed.inherited.empty(), driver % 2 == 0) << driver;
  }
  EXPECT_EQ(bytes_of(slow), bytes);
}

TEST_F(Api, BadBodiesAreRefusedAndStoreNothing) {
  const Json good = runs_document(std::vector{SyntheticRun{}.make()});
  const auto with = [&](const char* place, const Json& value) {
    Json changed = good;
    changed[Json::json_pointer(place)] = value;
    return dump_json(changed);
  };
  for (const std::string& body :
       {std::string(), std::string(100'000, '['), std::string("{\"runs\": [\"\xff\"]}"), std::string(R"({"runs": []})"),
        std::string(R"({"version": 1e999})"), with("/version", 2), with("/runs/0/device/vendor_id", 1ULL << 40),
        with("/runs/0/seed", -1), with("/runs/0/results/1/outcome", "fine"), with("/runs/1", 3),
        good.dump() + std::string(1, '\0'), std::string(1'000'000, ',')}) {
    const Response response = post("/api/v1/runs", body);
    EXPECT_THAT(response.status, testing::AnyOf(400, 413)) << body.substr(0, 80);
    EXPECT_TRUE(parse_json(response.body)["error"].is_string());
  }
  EXPECT_EQ(json("/api/v1/runs")["runs"].size(), 0);
}

TEST_F(Api, AnUploadMayBeUtf16) {
  std::string wide = "\xff\xfe";
  for (const char c : document_of(SyntheticRun{}.make())) {
    wide += {c, '\0'};
  }
  EXPECT_EQ(post("/api/v1/runs", wide).status, 201);
}

// Replaces a value, then sometimes a byte. What is accepted must also be readable afterwards.
TEST_F(Api, AMutatedUploadIsRefusedOrStoredButNeverAServerError) {
  vkvet::Run seed = SyntheticRun{.matrix_fails = true}.make();
  seed.capabilities = {.extensions = {"VK_KHR_cooperative_matrix"}, .features = {{"cooperativeMatrix", true}}};
  const Json good = runs_document({&seed, 1});
  std::vector<Json::json_pointer> places;
  for (const Json flat = good.flatten(); const auto& leaf : flat.items()) {
    places.emplace_back(leaf.key());
    places.push_back(places.back().parent_pointer());
  }
  const Json values = Json::parse(R"([null, true, 0, -1, 0.5, 1e308, 4294967295, 18446744073709551615, "", "pass",
      "timeout", "coopmat", "<b>\u0000\u001b\"", "9999-12-31T23:59:60Z", "0000-01-01T00:00:00Z", [], {}, [[]], {"": ""}])");
  std::minstd_rand random(trial_length("VKVET_FUZZ_SEED", 1));
  std::map<int, int> statuses;
  for (std::uint32_t round = 0; round < trial_length("VKVET_FUZZ_RUNS", 300); ++round) {
    Json document = good;
    const std::string id = formatted("r{}-", round);
    document["runs"][0]["id"] = id;
    document["runs"][0]["device"]["device_id"] = round / 16;
    document["runs"][0]["device"]["driver"]["uuid"] = std::to_string(round % 2);
    document[places[random() % places.size()]] = values[random() % values.size()];
    std::string body = document.dump();
    for (auto flips = random() % 4; flips > 0; --flips) {
      body[random() % body.size()] = static_cast<char>(random());
    }
    const Response response = post("/api/v1/runs", body);
    ++statuses[response.status];
    ASSERT_LT(response.status, 500) << response.body << body;
    if (response.status == 201) {
      const std::string stored = parse_json(response.body)["runs"][0];
      json("/api/v1/devices/" + find_run(service.history.read(), stored).device.key + "/policy");
    }
  }
  EXPECT_GT(statuses[201], 0);
  EXPECT_GT(statuses[400], 0);
  EXPECT_EQ(get("/policy.db").status, 200);
  json("/api/v1/changes");
}

}  // namespace
}  // namespace vkvet
