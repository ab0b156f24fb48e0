// What must not be lost or leaked on the way between a runner, its files and a server.

#include "base/os/files.hpp"
#include "base/text/text.hpp"
#include "db/runs/policy_store.hpp"
#include "db/runs/runs.hpp"
#include "quirks/snapshot/snapshot.hpp"
#include "server/http/listener.hpp"
#include "tests/server/fixture.hpp"
#include "tests/support/simulated_driver.hpp"
#include "workflows/sharing/outbox.hpp"

namespace vkvet {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

constexpr std::size_t kAnySize = 1 << 30;
constexpr std::string_view kSecret = "hunter2";

// In every place that the store keeps apart from the run's compressed body.
vkvet::Run with_secret(const SyntheticRun& recipe) {
  vkvet::Run run = recipe.make();
  run.suite = kSecret;
  run.device.kernel = kSecret;
  run.capabilities.extensions.emplace(kSecret);
  run.results.back().case_id += kSecret;
  run.results.back().detail = kSecret;
  return run;
}

std::vector<fs::path> files_holding(const fs::path& folder, std::string_view bytes) {
  std::vector<fs::path> found;
  for (const auto& entry : fs::recursive_directory_iterator(folder)) {
    // Closing a file would release this process's locks on it, so another program reads it.
    if (entry.is_regular_file() &&
        Sandbox().run({"grep", "-qaF", "--", std::string(bytes), entry.path()}).exit_code == 0) {
      found.push_back(entry.path().filename());
    }
  }
  return found;
}

class Losses : public ServiceTest {
 public:
  Losses() { runner.environment["VKVET_TOKEN"] = token; }

  vkvet::Run store_on_runner(const vkvet::Run& run) const {
    History history(runner.home());
    store_runs(history, {&run, 1});
    refresh_policy(history);
    return run;
  }

  void leave_in_outbox(const vkvet::Run& run) const {
    Client stranger(url, "wrong");
    EXPECT_THAT(deliver(stranger, runner.home(), {&run, 1}).kept, testing::Contains(run.id));
  }

  std::size_t runs_on_server() { return json("/api/v1/runs")["runs"].size(); }

  Sandbox runner;
  Listener listener{service, {.port = 0, .log_requests = false}};
  std::string url = listener.url();
};

TEST_F(Losses, APurgedRunLeavesEveryFileAndDoesNotComeBack) {
  const vkvet::Run first_of_its_build = with_secret({.driver = 1, .serial = 1, .matrix_fails = true});
  const vkvet::Run only_of_its_build = with_secret({.driver = 2, .serial = 2, .matrix_fails = true});
  const std::vector secret_runs{first_of_its_build, only_of_its_build};
  for (const vkvet::Run& run : secret_runs) {
    ASSERT_EQ(post("/api/v1/runs", document_of(run)).status, 201);
    get("/policy.db");
  }
  const vkvet::Run kept = upload({.driver = 1, .serial = 3});
  get("/policy.db");
  refresh_policy(service.history);
  ASSERT_THAT(files_holding(sandbox.home(), kSecret), testing::IsSupersetOf({"policy.db", "served.db"}));
  const std::string policy_path = concat("/api/v1/devices/", build_key(kept.device, {}), "/policy");
  ASSERT_NE(json(policy_path)["features"]["coopmat"]["verdict"], "allow");

  EXPECT_THAT(runner.vkvet({"purge", only_of_its_build.id, "--server", url}).err, HasSubstr("only an admin"));
  runner.environment["VKVET_TOKEN"] = add_token(service.history, "boss", true);
  EXPECT_EQ(runner.vkvet({"purge", only_of_its_build.id, "--server", url}).exit_code, 0);
  EXPECT_EQ(sandbox.vkvet({"purge", first_of_its_build.id.substr(0, 8), "--json"}).json()["purged"],
            first_of_its_build.id);

  EXPECT_THAT(files_holding(sandbox.home(), kSecret), IsEmpty());
  EXPECT_EQ(service.history.read()->integer("SELECT count(*) FROM run_bodies"), 1);
  EXPECT_EQ(service.history.read()->integer("PRAGMA freelist_count"), 0);
  EXPECT_EQ(json(policy_path)["features"]["coopmat"]["verdict"], "allow");
  EXPECT_EQ(json("/api/v1/search", {{"q", "VK_KHR_cooperative_matrix"}, {"versions", "true"}})["total"], 1);

  Client client(url, token);
  EXPECT_EQ(deliver(client, runner.home(), secret_runs).purged.size(), 2);
  EXPECT_THAT(files_holding(runner.home(), kSecret), IsEmpty());
  EXPECT_EQ(runs_on_server(), 1);
}

TEST_F(Losses, ARunThatTakesThePlaceOfAPurgedOneGetsItsOwnPolicy) {
  const vkvet::Run passing = upload({.serial = 1});
  const std::string policy_path = concat("/api/v1/devices/", build_key(passing.device, {}), "/policy");
  ASSERT_EQ(json(policy_path)["features"]["coopmat"]["verdict"], "allow");
  ASSERT_EQ(sandbox.vkvet({"purge", passing.id}).exit_code, 0);
  EXPECT_EQ(sandbox.vkvet({"purge", passing.id}).exit_code, 0);
  upload({.serial = 2, .matrix_fails = true});
  EXPECT_EQ(json(policy_path)["features"]["coopmat"]["verdict"], "deny");
}

TEST_F(Losses, ARunRetractedInTheOutboxIsNotSent) {
  const vkvet::Run stored = store_on_runner(SyntheticRun{.serial = 1}.make());
  const vkvet::Run restored = store_on_runner(SyntheticRun{.serial = 2}.make());
  const vkvet::Run only_waiting = SyntheticRun{.serial = 3}.make();
  const vkvet::Run retracted_on_server = SyntheticRun{.serial = 4}.make();
  for (const vkvet::Run& run : {stored, restored, only_waiting, retracted_on_server}) {
    leave_in_outbox(run);
  }
  for (const vkvet::Run& run : {stored, restored, only_waiting}) {
    EXPECT_EQ(runner.vkvet({"retract", run.id, "--json"}).json()["retracted"], Json::array({run.id}));
  }
  EXPECT_EQ(runner.vkvet({"retract", retracted_on_server.id, "--server", url}).exit_code, 0);
  EXPECT_EQ(runner.vkvet({"retract", restored.id, "--undo"}).exit_code, 0);
  const Json delivery = runner.vkvet({"push", "--to", url, "--json"}).json();
  EXPECT_EQ(delivery["stored"], Json::array({restored.id}));
  EXPECT_EQ(delivery["retracted"], Json::array({stored.id}));
  EXPECT_EQ(runs_on_server(), 1);
}

TEST_F(Losses, ARunPurgedBeforeItWasSentIsNotSent) {
  const vkvet::Run purged_here = SyntheticRun{.serial = 1}.make();
  const vkvet::Run purged_on_server = SyntheticRun{.serial = 2}.make();
  leave_in_outbox(purged_here);
  leave_in_outbox(purged_on_server);
  EXPECT_EQ(runner.vkvet({"purge", purged_here.id}).exit_code, 0);
  runner.vkvet({"purge", purged_on_server.id, "--server", url});
  EXPECT_EQ(runner.vkvet({"push", "--to", url}).out, "Nothing was waiting to be sent.\n");
  EXPECT_EQ(runs_on_server(), 0);
}

TEST_F(Losses, PushTakesTheIdOfAStoredRun) {
  const vkvet::Run run = store_on_runner(SyntheticRun{}.make());
  EXPECT_EQ(runner.vkvet({"push", run.id.substr(0, 6), "--to", url}).out, concat("Uploaded: ", run.id, "\n"));
  EXPECT_EQ(read_runs_document(json("/api/v1/runs/" + run.id)), std::vector{run});
  EXPECT_THAT(runner.vkvet({"push", "zzz", "--to", url}).err, HasSubstr("no file, and no stored run"));
}

// The padding takes it past the limits on other files and bodies, without the time that more results would take.
TEST_F(Losses, ALongRunIsImportedAndPushed) {
  vkvet::Run run = SyntheticRun{.results = trial_length("VKVET_RUN_RESULTS", 400)}.make();
  run.results[0].log = std::string(std::size_t{33} << 20, 'x');
  const std::string file = runner.write("run.json", dump_json(runs_document({&run, 1}), 2));
  const Finished imported = runner.vkvet({"import", file});
  EXPECT_EQ(imported.exit_code, 0) << imported.err;
  const Finished pushed = runner.vkvet({"push", run.id, "--to", url});
  EXPECT_EQ(pushed.exit_code, 0) << pushed.err;
  EXPECT_TRUE(load_run(service.history.read(), run.id) == run);
}

TEST_F(Losses, ARunFromTheFutureIsRefusedAtEveryEntrance) {
  vkvet::Run run = SyntheticRun{}.make();
  const auto now = std::chrono::floor<std::chrono::seconds>(std::chrono::system_clock::now());
  run.started = formatted("{:%FT%TZ}", now + std::chrono::hours(16));
  const std::string file = runner.write("run.json", document_of(run));
  EXPECT_THAT(post("/api/v1/runs", document_of(run)).body, HasSubstr("clocks is wrong"));
  for (const std::vector<std::string>& command :
       {std::vector<std::string>{"import", file}, {"push", file, "--to", url}, {"diff", file, file}}) {
    const Finished refused = runner.vkvet(command);
    EXPECT_EQ(refused.exit_code, 2) << command[0];
    EXPECT_THAT(refused.err, HasSubstr("clocks is wrong")) << command[0];
  }
  run.started = formatted("{:%FT%TZ}", now + std::chrono::hours(14));
  EXPECT_EQ(post("/api/v1/runs", document_of(run)).status, 201);
}

TEST_F(Losses, ABackupIsNotReplacedByALesserOne) {
  const vkvet::Run first = store_on_runner(SyntheticRun{.serial = 1}.make());
  store_on_runner(SyntheticRun{.serial = 2}.make());
  ASSERT_EQ(runner.vkvet({"backup", "nightly.db"}).exit_code, 0);
  ASSERT_EQ(runner.vkvet({"purge", first.id}).exit_code, 0);
  ASSERT_EQ(runner.vkvet({"backup", "nightly.db"}).exit_code, 0);
  const std::string good = read_file(runner.path("nightly.db"), kAnySize);

  for (const std::size_t zeros : {0, 8192}) {
    runner.write("home/history.db", std::string(zeros, '\0'));
    EXPECT_EQ(runner.vkvet({"backup", "nightly.db"}).exit_code, 2);
    EXPECT_EQ(runner.vkvet({"backup", "new.db"}).exit_code, 2);
  }
  fs::remove(runner.home() / "history.db");
  store_on_runner(SyntheticRun{.serial = 3}.make());
  EXPECT_THAT(runner.vkvet({"backup", "nightly.db"}).err, HasSubstr("it has 1 run that the history"));
  EXPECT_TRUE(read_file(runner.path("nightly.db"), kAnySize) == good);
}

TEST_F(Losses, AnEmptiedHistoryIsNotTakenForANewOne) {
  store_on_runner(SyntheticRun{.matrix_fails = true}.make());
  const std::string other = runner.write("run.json", document_of(SyntheticRun{.gpu = 1}.make()));
  for (const std::size_t zeros : {0, 8192}) {
    runner.write("home/history.db", std::string(zeros, '\0'));
    const Finished imported = runner.vkvet({"import", other});
    EXPECT_EQ(imported.exit_code, 2);
    EXPECT_THAT(imported.err, HasSubstr("backup in its place"));
    EXPECT_EQ(fs::file_size(runner.home() / "history.db"), zeros);
    EXPECT_EQ(verify_snapshot(runner.home() / "policy.db").builds, 1);
  }
}

TEST_F(Losses, AnOldRunsSecretsReachNeitherTheServerNorItsPolicy) {
  vkvet::Run run = SyntheticRun{.matrix_fails = true}.make();
  run.setup = {{"LP_API_KEY", std::string(kSecret)}};
  run.results.back().detail = concat("in /home/", kSecret, "/nir.c");
  EXPECT_EQ(post("/api/v1/runs", document_of(run)).status, 201);
  EXPECT_EQ(post("/api/v1/runs", document_of(run)).status, 200);
  EXPECT_EQ(get("/policy.db").status, 200);
  EXPECT_THAT(get("/api/v1/runs/" + run.id).body, Not(HasSubstr(kSecret)));
  EXPECT_THAT(files_holding(sandbox.home(), kSecret), IsEmpty());
}

TEST_F(Losses, ARealProbeKeepsNoSecretOrPathOfItsEnvironment) {
  const std::string path = concat("/home/", kSecret, "/file");
  runner.environment["LP_API_KEY"] = kSecret;
  for (const char* name : {"LP_DEBUG", "LP_LICENSE_FILE", "VK_LOADER_LAYERS_ENABLE", "VK_LOADER_LAYERS_ALLOW"}) {
    runner.environment[name] = path;
  }
  fs::create_directory(runner.home());
  const Finished probed = runner.vkvet({"probe", "--case", "canary", "--output", "home/run.json"});
  ASSERT_EQ(probed.exit_code, 0) << probed.err;
  EXPECT_EQ(parse_runs_document(read_file(runner.home() / "run.json", kAnySize)).at(0).setup,
            (vkvet::Setup{{"LP_DEBUG", "withheld"}, {"layers", "withheld"}}));
  EXPECT_THAT(files_holding(runner.home(), kSecret), IsEmpty());
}

TEST_F(Losses, NoControlCharacterOfARunReachesAnyOutput) {
  const std::array<std::string, 2> controls{"\xc2\x9b", {'\xe2', '\x80', '\xae'}};
  const std::string marked = concat("marked", controls[0], "31m", controls[1]);
  std::vector<vkvet::Run> runs{SyntheticRun{.driver = 1}.make(),
                               SyntheticRun{.driver = 2, .matrix_fails = true}.make()};
  for (vkvet::Run& run : runs) {
    run.device.name = marked;
    run.suite = marked;
    run.results.back().detail = marked;
    run.results.back().log = marked;
    run.results.back().case_id += marked;
    ASSERT_EQ(post("/api/v1/runs", document_of(run)).status, 201);
  }
  const std::string file = sandbox.write("run.json", document_of(runs[1]));
  const std::string key = build_key(runs[1].device, {});
  std::vector<std::string> outputs{get("/").body, get("/device", {{"key", key}}).body, get("/api/v1/runs").body,
                                   get("/result", {{"device", key}, {"id", runs[1].results.back().id()}}).body};
  for (const std::vector<std::string>& command : {std::vector<std::string>{"diff", runs[0].id, runs[1].id},
                                                  {"diff", runs[0].id, runs[1].id, "--json"},
                                                  {"explain", file},
                                                  {"search", "marked"},
                                                  {"repro", runs[1].id, "--output", "bug"}}) {
    const Finished finished = sandbox.vkvet(command);
    outputs.push_back(finished.out + finished.err);
  }
  const std::string driver = simulated_driver(runner, {{"identity", {{"name", marked}}}});
  for (const Finished& finished :
       {runner.vkvet({"devices", "--driver", driver}), runner.vkvet({"probe", "--driver", driver, "--case", "canary"}),
        runner.vkvet({"ci", "--driver", driver, "--case", "canary", "--markdown", "ci.md", "--junit", "ci.xml",
                      "--html", "ci.html"}),
        runner.vkvet({"policy", "--driver", driver})}) {
    outputs.push_back(finished.out + finished.err);
  }
  for (const char* report : {"ci.md", "ci.xml", "ci.html"}) {
    outputs.push_back(read_file(runner.path(report), kAnySize));
  }
  for (const std::string& output : outputs) {
    EXPECT_THAT(output, testing::AllOf(HasSubstr("marked"), Not(HasSubstr(controls[0])), Not(HasSubstr(controls[1]))));
  }
}

}  // namespace
}  // namespace vkvet
