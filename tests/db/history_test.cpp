#include <gmock/gmock.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <thread>

#include "base/os/files.hpp"
#include "db/runs/builds.hpp"
#include "db/runs/runs.hpp"
#include "db/store/backup.hpp"
#include "db/store/errors.hpp"
#include "db/store/tokens.hpp"
#include "quirks/compare/comparison.hpp"
#include "quirks/formats/run_json.hpp"
#include "quirks/model/fields.hpp"
#include "tests/support/sandbox.hpp"
#include "tests/support/synthetic.hpp"

namespace vkvet {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::ThrowsMessage;

constexpr std::size_t kAnySize = 1 << 30;

class HistoryTest : public testing::Test {
 public:
  vkvet::Run store(const SyntheticRun& recipe) {
    vkvet::Run run = recipe.make();
    store_runs(history, {&run, 1});
    return run;
  }

  std::vector<std::string> ids(const RunFilter& filter = {}) {
    std::vector<std::string> found;
    for (const RunSummary& run : list_runs(history.read(), filter)) {
      found.push_back(run.id);
    }
    return found;
  }

  Json overview() { return list_lineage_changes(history.read()).at(0); }

  Sandbox sandbox;
  History history{sandbox.home()};
};

TEST_F(HistoryTest, ARunComesBackAsItWasStored) {
  vkvet::Run run = SyntheticRun{.matrix_fails = true}.make();
  run.device.name = std::string("not UTF-8 \xff, and a \0 too", 24);
  run.setup = {{"LP_NATIVE_VECTOR_WIDTH", "512"}};
  run.capabilities.limits["huge"] = UINT64_MAX;
  run.results.back().mismatch->index = -3;
  store_runs(history, {&run, 1});
  EXPECT_EQ(load_run(History(sandbox.home()).read(), run.id), run);
}

TEST_F(HistoryTest, TheSameRunIsStoredOnceAlsoAfterATripThroughJson) {
  vkvet::Run run = SyntheticRun{}.make();
  run.results[0].log = "cut mid-character \xe2\x82";
  EXPECT_EQ(store_runs(history, {&run, 1}), 1);
  EXPECT_EQ(store_runs(history, {&run, 1}), 0);
  EXPECT_EQ(store_runs(history, read_runs_document(parse_json(dump_json(runs_document({&run, 1}))))), 0);
  EXPECT_THAT(ids(), ElementsAre(run.id));
}

TEST_F(HistoryTest, ARunWithASecretIsStoredWithoutItAndIsNoConflictTheSecondTime) {
  vkvet::Run run = SyntheticRun{}.make();
  run.setup = {{"LP_API_KEY", "hunter2"}, {"LP_DEBUG", "cs"}};
  run.results[0].log = "in /home/hunter2/mesa.c";
  EXPECT_EQ(store_runs(history, {&run, 1}), 1);
  EXPECT_EQ(store_runs(history, {&run, 1}), 0);
  const vkvet::Run stored = load_run(history.read(), run.id);
  EXPECT_EQ(stored.setup, (vkvet::Setup{{"LP_DEBUG", "cs"}}));
  EXPECT_EQ(stored.results[0].log, "in .../mesa.c");
}

TEST_F(HistoryTest, AnIdWithOtherContentStoresNothingOfItsBatch) {
  vkvet::Run changed = store({});
  changed.seed = 7;
  const std::vector batch{SyntheticRun{.serial = 1}.make(), changed};
  EXPECT_THROW(store_runs(history, batch), Conflict);
  EXPECT_THAT(ids(), ElementsAre(changed.id));
}

TEST(ValidateRun, NamesTheFault) {
  const std::map<std::string, std::function<void(vkvet::Run&)>> faults{
      {"id must be", [](vkvet::Run& run) { run.id = "../x"; }},
      {"`started`", [](vkvet::Run& run) { run.started = "2027-02-30T00:00:00Z"; }},
      {"no results", [](vkvet::Run& run) { run.results.clear(); }},
      {"result 2: its case", [](vkvet::Run& run) { run.results[2].case_id.clear(); }},
      {"more failures", [](vkvet::Run& run) { run.results[0].failures = 2; }},
      {"finite", [](vkvet::Run& run) { run.results[0].samples_us[0] = NAN; }}};
  for (const auto& [message, spoil] : faults) {
    vkvet::Run run = SyntheticRun{}.make();
    spoil(run);
    EXPECT_THAT([&] { validate_run(run); }, ThrowsMessage<InputError>(HasSubstr(message)));
  }
}

TEST_F(HistoryTest, APrefixMustNameOneRun) {
  for (const char* id : {"abc", "abc1", "abd1"}) {
    vkvet::Run run = SyntheticRun{}.make();
    run.id = id;
    store_runs(history, {&run, 1});
  }
  EXPECT_EQ(find_run(history.read(), "abd").id, "abd1");
  EXPECT_EQ(find_run(history.read(), "abc").id, "abc");
  EXPECT_THAT([&] { find_run(history.read(), "ab"); }, ThrowsMessage<InputError>(HasSubstr("several")));
  EXPECT_THROW(find_run(history.read(), "b"), NotFound);
  EXPECT_THROW(find_run(history.read(), ""), NotFound);
}

TEST_F(HistoryTest, RunsAreFilteredAndPagedNewestFirst) {
  const auto c = store({.gpu = 1, .driver = 2, .serial = 3});
  const auto a = store({.gpu = 0, .driver = 1, .serial = 1});
  const auto b = store({.gpu = 0, .driver = 2, .serial = 2});
  EXPECT_THAT(ids({.limit = 2}), ElementsAre(c.id, b.id));
  EXPECT_THAT(ids({.after = b.id}), ElementsAre(a.id));
  EXPECT_THAT(ids({.build = build_key(b.device, {})}), ElementsAre(b.id));
  EXPECT_THAT(ids({.model = model_key(b.device)}), ElementsAre(b.id, a.id));
  EXPECT_THAT(ids({.driver = "lavapipe", .version = "25.2.0"}), ElementsAre(c.id, b.id));
  EXPECT_THAT(ids({.driver = "radv"}), IsEmpty());
}

TEST_F(HistoryTest, BuildsSortByDecodedVersion) {
  const auto ten = store({.driver = 10, .serial = 1});
  const auto nine = store({.driver = 9, .serial = 2});
  const auto newest = list_builds(history.read(), {.newest = true});
  ASSERT_EQ(newest.size(), 1);
  EXPECT_EQ(newest[0].device, ten.device);
  EXPECT_EQ(previous_build(history.read(), newest[0])->device, nine.device);
}

TEST_F(HistoryTest, AReportAndAProbeOfOneBuildShareARowInEitherOrder) {
  for (const bool report_first : {true, false}) {
    const Device probed = SyntheticRun{.gpu = report_first}.make().device;
    Device reported = probed;
    reported.pipeline_cache_uuid.reset();
    const auto report = [&] {
      Transaction db = history.write();
      const std::int64_t row = reported_device_row(db, reported);
      db.commit();
      return row;
    };
    const std::int64_t before = report_first ? report() : 0;
    store({.gpu = report_first});
    EXPECT_EQ(find_device(history.read(), build_key(probed, {})).row, report_first ? before : report());
  }
}

TEST_F(HistoryTest, OtherBuildsAndSetupsGetTheirOwnRows) {
  vkvet::Run run = store({});
  run.id = "setup";
  run.setup = {{"LP_PERF", "x"}};
  store_runs(history, {&run, 1});
  run.id = "rebuilt";
  run.setup.clear();
  run.device.pipeline_cache_uuid.reset();
  store_runs(history, {&run, 1});
  EXPECT_EQ(list_builds(history.read()).size(), 3);
}

TEST_F(HistoryTest, TheOverviewFollowsUploadsAndRetractions) {
  store({.driver = 1, .serial = 1});
  EXPECT_EQ(overview()["previous"], nullptr);
  store({.driver = 2, .serial = 2});
  const auto bad = store({.driver = 2, .serial = 3, .matrix_fails = true});
  EXPECT_EQ(overview()["changes"]["broken"]["first"][0]["subject"], bad.results[3].id());

  Transaction db = history.write();
  EXPECT_THAT(retract_run(db, bad.id, "bad memory"), ElementsAre(bad.id));
  db.commit();
  EXPECT_EQ(overview()["changes"]["broken"]["count"], 0);
  EXPECT_EQ(find_run(history.read(), bad.id).retracted, "bad memory");
  EXPECT_EQ(ids().size(), 2);

  reinstate_run(db, bad.id);
  EXPECT_EQ(overview()["changes"]["broken"]["count"], 1);
}

TEST_F(HistoryTest, ATokenWorksUntilRevokedAndItsSecretIsNotStored) {
  const std::string secret = [&] {
    Transaction db = history.write();
    std::string made = create_token(db, "runner");
    db.commit();
    return made;
  }();
  back_up(history, sandbox.path("copy.db"));
  EXPECT_THAT(read_file(sandbox.path("copy.db"), kAnySize), testing::Not(HasSubstr(secret.substr(6))));
  const Transaction db = history.write();
  EXPECT_EQ(authenticate(db, secret)->name, "runner");
  EXPECT_FALSE(authenticate(db, secret + "0"));
  revoke_token(db, "runner");
  EXPECT_FALSE(authenticate(db, secret));
  EXPECT_THROW(create_token(db, "runner"), Conflict);
}

TEST(History, ForeignAndNewerFilesAreRefusedAndUntouched) {
  const std::map<std::string, std::string> makers{
      {"not a vkvet history", "CREATE TABLE other (x)"},
      {"upgrade it", "PRAGMA application_id = 0x766b7648; PRAGMA user_version = 3"},
      {"no SQLite database", ""}};
  for (const auto& [message, sql] : makers) {
    const Sandbox sandbox;
    const std::string file = sandbox.write("home/history.db", sql.empty() ? std::string(4096, 'x') : "");
    if (!sql.empty()) {
      Connection(file).script(sql);
    }
    const std::string before = read_file(file, kAnySize);
    EXPECT_THAT([&] { History{sandbox.home()}; }, ThrowsMessage<InputError>(HasSubstr(message)));
    EXPECT_EQ(read_file(file, kAnySize), before);
  }
}

// Both files were written by version 1, and stay as they are.
TEST(History, AFileOfVersion1StillOpensAndTakesRuns) {
  const std::filesystem::path fixtures = VKVET_FIXTURES;
  const auto runs = read_runs_document(parse_json(read_file(fixtures / "runs-v1.json", kAnySize)));
  const Sandbox sandbox;
  sandbox.write("home/history.db", read_file(fixtures / "history-v1.db", kAnySize));
  History history(sandbox.home());
  EXPECT_EQ(load_run(history.read(), runs.at(0).id), runs.at(0));
  EXPECT_EQ(store_runs(history, std::vector{runs.at(0), SyntheticRun{}.make()}), 1);
}

std::set<std::filesystem::path> files_in(const std::filesystem::path& folder) {
  return {std::filesystem::directory_iterator(folder), std::filesystem::directory_iterator()};
}

TEST(History, IsReadWithoutAChangeToItsFolder) {
  const Sandbox sandbox;
  const vkvet::Run run = SyntheticRun{}.make();
  const auto expect_readable = [](const std::filesystem::path& folder, std::string_view id) {
    const auto before = files_in(folder);
    History history(folder, History::Access::kReadOnly);
    EXPECT_EQ(load_run(history.read(), id).id, id) << folder;
    EXPECT_THROW(history.write(), std::runtime_error);
    EXPECT_EQ(files_in(folder), before);
  };
  const std::filesystem::path folder = sandbox.path("100% #1?");
  {
    History in_use(folder);
    store_runs(in_use, {&run, 1});
    expect_readable(folder, run.id);
    // As a copy of a folder in use may be: the run is in the log, which has lost its index.
    ASSERT_EQ(sandbox.run({"cp", "-r", folder, "copy"}).exit_code, 0);
    std::filesystem::remove(sandbox.path("copy/history.db-shm"));
    expect_readable(sandbox.path("copy"), run.id);
  }
  expect_readable(folder, run.id);

  const std::filesystem::path fixtures = VKVET_FIXTURES;
  const std::string old_bytes = read_file(fixtures / "history-v1.db", kAnySize);
  const std::string old_file = sandbox.write("old/history.db", old_bytes);
  expect_readable(sandbox.path("old"), parse_runs_document(read_file(fixtures / "runs-v1.json", kAnySize)).at(0).id);
  EXPECT_TRUE(read_file(old_file, kAnySize) == old_bytes);
}

TEST(History, ManyMayCreateItAtOnce) {
  const Sandbox sandbox;
  std::vector<std::jthread> threads(8);
  for (std::uint32_t serial = 0; std::jthread& thread : threads) {
    thread = std::jthread([&sandbox, run = SyntheticRun{.serial = serial++}.make()] {
      History history(sandbox.home());
      store_runs(history, {&run, 1});
    });
  }
  threads.clear();
  EXPECT_EQ(list_runs(History(sandbox.home()).read(), {}).size(), 8);
}

TEST_F(HistoryTest, ABackupReplacesOnlyAnEarlierBackup) {
  back_up(history, sandbox.path("nightly.db"));
  EXPECT_NO_THROW(back_up(history, sandbox.path("nightly.db")));
  const std::string notes = sandbox.write("notes.txt", "mine");
  EXPECT_THROW(back_up(history, notes), InputError);
  EXPECT_EQ(read_file(notes, 100), "mine");
}

TEST_F(HistoryTest, ABackupNeverReplacesTheHistory) {
  EXPECT_THROW(back_up(history, sandbox.home() / "history.db"), InputError);
  EXPECT_THROW(back_up(history, sandbox.home() / "../home/history.db-wal"), InputError);
  {
    const History other(sandbox.path("other"));
  }
  EXPECT_THROW(back_up(history, sandbox.path("other/history.db")), InputError);
}

}  // namespace
}  // namespace vkvet
