// The data behind the pages. Each is also rendered, which fails if a template asks for what is not there.

#include "base/text/text.hpp"
#include "db/runs/runs.hpp"
#include "tests/server/fixture.hpp"

namespace vkvet {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using testing::UnorderedElementsAre;

using Texts = std::vector<std::string>;

Texts each(const Json& items, const std::string& pointer) {
  Texts texts;
  for (const Json& item : items) {
    texts.push_back(item.at(Json::json_pointer(pointer)));
  }
  return texts;
}

std::string key_of(const vkvet::Run& run) { return build_key(run.device, run.setup); }

class Pages : public ServiceTest {
 public:
  Json page(const std::string& path, HttpFields query = {}) {
    const Response html = get(path, query);
    EXPECT_EQ(html.status, 200) << path << ": " << html.body;
    query.emplace("format", "json");
    return json(path, query);
  }

  vkvet::Run store(const vkvet::Run& run) {
    store_runs(service.history, {&run, 1});
    return run;
  }

  vkvet::Run store_with_setup(const SyntheticRun& recipe) {
    vkvet::Run run = recipe.make();
    run.setup = {{"LP_NATIVE_VECTOR_WIDTH", "512"}};
    return store(run);
  }

  Texts columns(const HttpFields& query) { return each(page("/matrix", query)["columns"], "/key"); }
};

TEST_F(Pages, TheMatrixHasAVerdictForEachFeaturePartAndVariant) {
  upload({.driver = 1, .serial = 1});
  vkvet::Run failing = SyntheticRun{.driver = 2, .serial = 2, .matrix_fails = true}.make();
  failing.results.back().features.emplace_back("coopmat_f16acc");
  store(failing);
  const Json matrix = page("/matrix", {{"versions", "1"}});
  EXPECT_THAT(each(matrix["columns"], "/device/driver/version"), ElementsAre("25.2.0", "25.1.0"));
  const Json& features = matrix["groups"][0]["rows"];
  EXPECT_EQ(features[0]["name"], "coopmat");
  EXPECT_EQ(features[1]["name"], "coopmat_f16acc");
  const Json differences = page("/matrix", {{"versions", "1"}, {"differences", "1"}})["groups"].back()["rows"];
  EXPECT_THAT(each(differences, "/name"), ElementsAre("matrix"));
  EXPECT_THAT(each(differences[0]["cells"], "/verdict"), ElementsAre("deny", "allow"));
}

TEST_F(Pages, TheMatrixFindsDevicesAndRowsAsPeopleTypeThem) {
  const auto older = upload({.driver = 1, .serial = 1});
  const auto newer = upload({.driver = 2, .serial = 2});
  EXPECT_THAT(columns({}), ElementsAre(key_of(newer)));
  EXPECT_THAT(columns({{"q", "Lavapipe 25.1.0"}}), ElementsAre(key_of(older)));
  EXPECT_THAT(columns({{"q", "linux"}}), ElementsAre(key_of(newer)));
  EXPECT_THAT(columns({{"q", "radv"}}), IsEmpty());
  for (const HttpFields& query : {HttpFields{{"q", "F32"}}, {{"q", "synthetic0/*"}}, {{"rows", "TYPE=f32"}}}) {
    EXPECT_THAT(each(page("/matrix", query)["groups"], "/name"), ElementsAre("synthetic0/type=f32"));
  }
  for (const char* words : {"F32", "synthetic0/*", "lavapipe 25.2.0", "COOPMAT", "Linux"}) {
    EXPECT_EQ(page("/results", {{"device", key_of(newer)}, {"q", words}})["cases"], 1) << words;
  }
  EXPECT_EQ(page("/results", {{"device", key_of(newer)}, {"q", "f16"}})["cases"], 0);
}

TEST_F(Pages, UnprobedDevicesAreAddedToTheMatrixAndRemoveNoSetup) {
  const auto plain = upload({.serial = 1});
  const auto with_setup = store_with_setup({.serial = 2});
  const vkvet::Run reported = SyntheticRun{.gpu = 1}.make();
  {
    Transaction db = service.history.write();
    CapabilityWriter writer(db);
    writer.add_report(reported.device, reported.capabilities, "gpuinfo");
    writer.flush();
    db.commit();
  }
  EXPECT_THAT(columns({}), UnorderedElementsAre(key_of(plain), key_of(with_setup)));
  EXPECT_THAT(columns({{"reported", "1"}}), UnorderedElementsAre(key_of(plain), key_of(with_setup), key_of(reported)));
}

TEST_F(Pages, ADeviceListsEveryTimedCaseWithAllItsVariantsAndTheirFactors) {
  std::vector<vkvet::Run> runs;
  for (const std::uint32_t driver : {1U, 2U}) {
    vkvet::Run run = SyntheticRun{.driver = driver, .serial = driver}.make();
    // Of the same size as the first case, so that no ranking of the policy is its own.
    for (int variant = 0; variant < 14; ++variant) {
      Result result = run.results.front();
      result.case_id += "/transposed=1";
      result.variant = formatted("v{}", variant);
      result.samples_us = {driver == 1 ? 10.0 : 80.0};
      result.rounds_us.clear();
      run.results.push_back(result);
    }
    runs.push_back(store(run));
  }
  const std::string slowed = runs[1].results.back().case_id;
  const Json timing = page("/device", {{"key", key_of(runs[1])}, {"case", slowed}})["timing"];
  EXPECT_THAT(timing["cases"].get<Texts>(), ElementsAre(runs[1].results[0].case_id, slowed));
  EXPECT_EQ(timing["case"], slowed);
  ASSERT_EQ(timing["series"].size(), 14);
  EXPECT_EQ(timing["series"][13]["points"][1]["factor"], 8.0);

  const HttpFields unknown{{"key", key_of(runs[1])}, {"case", "other"}};
  EXPECT_THAT(page("/device", unknown)["timing"]["series"], IsEmpty());
  EXPECT_THAT(get("/device", unknown).body, HasSubstr("has a result for <code>other</code>"));
}

TEST_F(Pages, ADeviceWithoutIdsShowsTheCasesOfALaterRun) {
  for (const std::uint32_t cases : {1U, 2U}) {
    vkvet::Run run = SyntheticRun{.serial = cases, .results = std::size_t{4} * cases}.make();
    run.device.device_id.reset();
    store(run);
    const std::string key = find_run(service.history.read(), run.id).device.key;
    EXPECT_EQ(page("/device", {{"key", key}})["timing"]["cases"].size(), cases);
  }
}

TEST_F(Pages, ADeviceHasItsSettingsAndWhatProgramsFound) {
  service.advise = [](const Policy& policy) {
    return std::vector<SettingsAdvice>{
        {"Some programs", {{concat("export FAULTS=", std::to_string(policy.faults.size()))}}}};
  };
  vkvet::Run run = SyntheticRun{.matrix_fails = true}.make();
  run.results.push_back({.case_id = "ADD(n=1)", .variant = "default", .engine = "other", .outcome = Outcome::kWrong});
  store(run);
  const Json device = page("/device", {{"key", key_of(run)}});
  EXPECT_EQ(device["advice"][0]["lines"][0]["command"], "export FAULTS=1");
  EXPECT_EQ(device["programs"]["engines"], Json::parse(R"([{"name": "other", "passed": 0, "failed": 1}])"));
  EXPECT_EQ(page("/results", {{"device", key_of(run)}, {"q", "other:"}})["cases"], 1);
  EXPECT_THAT(page("/result", {{"run", run.id}, {"id", run.results[3].id()}})["command"].get<std::string>(),
              HasSubstr("--device lavapipe:fff0:0000"));
}

TEST_F(Pages, ADevicesChartStartsWithACaseThatIsTimedOnIt) {
  const auto older = upload({.driver = 1, .serial = 1});
  vkvet::Run newer = SyntheticRun{.driver = 2, .serial = 2, .results = 1}.make();
  newer.results.front().case_id += "/transposed=1";
  store(newer);
  for (const vkvet::Run& run : {older, newer}) {
    EXPECT_EQ(page("/device", {{"key", key_of(run)}})["timing"]["case"], run.results.front().case_id);
  }
}

TEST_F(Pages, AProgramsFindingsAreGroupedByTheRuleThatFitsThem) {
  sandbox.write("home/rules/matrices.toml", R"(symptom = "Matrices are wrong."
kind = "wrong"
basis = "reproduced"
evidence = ["a test"]
features = ["coopmat"]
workaround = "Turn them off."
match = { drivers = ["lavapipe"] })");
  Service with_rule(sandbox.home());
  const auto ask = [&](const std::string& path, const HttpFields& query) {
    return with_rule.answer({.method = "GET", .path = path, .query = query}).body;
  };
  const auto recorded = [](const char* name, Outcome outcome, const char* finding, Texts features = {}) {
    return Result{.case_id = name,
                  .variant = "recorded",
                  .family = name,
                  .features = std::move(features),
                  .engine = "other",
                  .outcome = outcome,
                  .failures = is_failure(outcome) ? 1U : 0U,
                  .traits = {{"finding", finding}}};
  };
  vkvet::Run check = SyntheticRun{}.make();
  check.suite = "check";
  check.results = {recorded("product", Outcome::kWrong, "driver_fault", {"coopmat"}),
                   recorded("attention", Outcome::kWrong, "driver_fault", {"coopmat"}),
                   recorded("sum", Outcome::kWrong, "driver_fault"), recorded("copy", Outcome::kPass, "agrees"),
                   recorded("racy", Outcome::kSkipped, "shader_fault")};
  store(check);
  const Json programs = parse_json(ask("/device", {{"key", key_of(check)}, {"format", "json"}}))["programs"];
  EXPECT_EQ(programs["checks"][0]["findings"], Json({{"agrees", 1}, {"driver_fault", 3}, {"shader_fault", 1}}));
  const Json results = parse_json(ask("/results", {{"run", check.id}, {"failures", "1"}, {"format", "json"}}));
  EXPECT_EQ(results["cases"], 4);
  EXPECT_EQ(results["families"].size(), 1);
  for (const Json& causes : {programs["failures"]["causes"], results["failures"]["causes"]}) {
    ASSERT_EQ(causes.size(), 2);
    EXPECT_THAT(each(causes[0]["results"], "/id"),
                UnorderedElementsAre("other:product@recorded", "other:attention@recorded"));
    EXPECT_EQ(causes[0]["rule"], "matrices");
    EXPECT_EQ(causes[1]["rule"], nullptr);
  }
  EXPECT_THAT(ask("/device", {{"key", key_of(check)}}),
              testing::ContainsRegex("Fits the rule matrices.*What to do:</b> Turn them off.*1 more like it"));
  EXPECT_EQ(page("/")["cards"][0]["program_failures"], 3);
}

TEST_F(Pages, AnInheritedFailureLeadsToTheRunThatSawIt) {
  const auto failed = upload({.driver = 1, .serial = 1, .matrix_fails = true});
  const auto newer = upload({.driver = 2, .serial = 2, .results = 1});
  const Json cause = page("/device", {{"key", key_of(newer)}})["failures"]["causes"].at(0);
  EXPECT_EQ(cause["is_inherited"], true);
  EXPECT_THAT(each(cause["results"], "/page"), ElementsAre(HasSubstr("run=" + failed.id)));
}

TEST_F(Pages, ABrokenDeviceIsSaidToBeSoFirst) {
  vkvet::Run broken = SyntheticRun{.gpu = 1, .serial = 1}.make();
  broken.results = {{.case_id = "canary",
                     .variant = "portable",
                     .family = "canary",
                     .outcome = Outcome::kCrash,
                     .attempts = 3,
                     .failures = 3}};
  store(broken);
  upload({.serial = 2});
  EXPECT_EQ(page("/")["cards"][0]["health"], "broken");
  EXPECT_THAT(each(page("/matrix")["columns"], "/health"), Contains("broken"));
  const std::string html = get("/device", {{"key", key_of(broken)}}).body;
  EXPECT_LT(html.find("health broken"), html.find("<h2"));
}

TEST_F(Pages, ASmallRerunLeavesTheFailuresOnTheOverview) {
  upload({.driver = 1, .serial = 1, .matrix_fails = true});
  upload({.driver = 1, .serial = 2, .results = 1});
  EXPECT_EQ(page("/")["cards"][0]["failures"], 1);
  upload({.driver = 2, .serial = 3, .results = 1});
  EXPECT_EQ(page("/")["cards"][0]["inherited_failures"], 1);
}

TEST_F(Pages, CompareListsEveryVersionAndSaysWhatIsOddAboutItsSides) {
  const auto first = upload({.driver = 1, .serial = 1});
  const auto second = upload({.driver = 2, .serial = 2, .matrix_fails = true});
  const auto with_setup = store_with_setup({.driver = 2, .serial = 3});
  EXPECT_THAT(each(page("/compare")["choices"], "/name"),
              UnorderedElementsAre(key_of(first), key_of(second), key_of(with_setup)));

  for (const std::string& after : {key_of(second), second.id}) {
    const Json forwards = page("/compare", {{"after", after}});
    EXPECT_EQ(forwards["before"]["name"], key_of(first));
    EXPECT_THAT(each(forwards["lists"], "/key"), Contains("broken"));
    EXPECT_EQ(forwards["backwards"], false);
    EXPECT_EQ(forwards["same_setup"], true);
  }
  EXPECT_EQ(page("/compare", {{"after", first.id}})["before"], nullptr);
  EXPECT_EQ(page("/compare", {{"before", second.id}, {"after", first.id}})["backwards"], true);
  EXPECT_EQ(page("/compare", {{"before", second.id}, {"after", with_setup.id}})["same_setup"], false);
  post("/api/v1/runs/" + second.id + "/retract");
  EXPECT_EQ(page("/compare", {{"before", first.id}, {"after", second.id}})["after"]["retracted"], "by runner");
}

TEST_F(Pages, RulesAreFoundByVendorAndByName) {
  const Texts amd = each(page("/rules", {{"q", "AMD"}})["rules"], "/name");
  EXPECT_THAT(amd, testing::AllOf(Contains(testing::StartsWith("radv-")), Not(Contains(testing::StartsWith("mali-")))));
  EXPECT_THAT(each(page("/rules", {{"name", amd.at(0)}})["rules"], "/name"), ElementsAre(amd.at(0)));
  EXPECT_EQ(get("/rules", {{"name", "none"}}).status, 404);
}

TEST_F(Pages, AnEmptyHistoryGivesTheFirstStepsWhateverIsAsked) {
  for (const char* path : {"/search", "/matrix"}) {
    EXPECT_THAT(get(path, {{"q", "maxBufferSize>4GiB"}}).body, HasSubstr("vkvet probe")) << path;
  }
}

TEST_F(Pages, AWrongAddressIsAPageForABrowserAndJsonForOthers) {
  const auto type_of = [&](const std::string& path, const std::string& accept) {
    const Response response = service.answer({.method = "GET", .path = path, .headers = {{"accept", accept}}});
    EXPECT_EQ(response.status, 404);
    return response.type;
  };
  EXPECT_THAT(type_of("/devise", "text/html,*/*"), HasSubstr("html"));
  EXPECT_THAT(type_of("/devise", "*/*"), HasSubstr("json"));
  EXPECT_THAT(type_of("/api/v1/devise", "text/html"), HasSubstr("json"));
}

}  // namespace
}  // namespace vkvet
