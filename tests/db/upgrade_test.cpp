// released/home is a data folder that vkvet 0.1.0 wrote, from the simulated runs of released/runs.json, a report, a
// token, a rule, an override and a pulled policy. It stays as it is.

#include <gmock/gmock.h>

#include <csignal>
#include <nlohmann/json.hpp>

#include "base/os/files.hpp"
#include "db/runs/policy_store.hpp"
#include "db/runs/runs.hpp"
#include "quirks/formats/run_json.hpp"
#include "quirks/snapshot/snapshot.hpp"
#include "tests/policy/scenario.hpp"
#include "tests/server/faulty_disk.hpp"
#include "tests/support/sandbox.hpp"

namespace vkvet {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kAnySize = 1 << 30;
const fs::path kReleased = fs::path(VKVET_FIXTURES) / "released";

class ReleasedFolder {
 public:
  ReleasedFolder() { fs::copy(kReleased / "home", path(), fs::copy_options::recursive); }

  fs::path path() const { return sandbox_.home(); }

  // The names of the files that have a secret or a home folder of the runs in them.
  std::vector<std::string> leaking_files() const {
    std::vector<std::string> names;
    for (const fs::directory_entry& entry : fs::directory_iterator(path())) {
      const std::string bytes = entry.is_regular_file() ? read_file(entry, kAnySize) : "";
      if (bytes.find("hunter2") != std::string::npos || bytes.find("/home/ada") != std::string::npos) {
        names.push_back(entry.path().filename());
      }
    }
    return names;
  }

 private:
  Sandbox sandbox_;
};

void expect_policy_of_released_folder(const fs::path& file) {
  const Policy policy = policy_from(file, simulated_gpu());
  EXPECT_EQ(verdict_on(policy, "coopmat_f16acc"), "deny/measured");
  EXPECT_EQ(verdict_on(policy, "coopmat"), "allow/measured");
  EXPECT_EQ(policy.limits.at("maxBufferSize").value, 4096);
  Subject pulled = simulated_gpu();
  pulled.device.device_id = 0x56a5;
  EXPECT_EQ(verdict_on(policy_from(file, pulled), "coopmat"), "deny/measured");
}

void expect_whole(History& history) {
  const Transaction db = history.read();
  for (const Run& run : parse_runs_document(read_file(kReleased / "runs.json", kAnySize))) {
    EXPECT_EQ(load_run(db, run.id), run);
  }
  EXPECT_EQ(find_run(db, "retracted").retracted, "bad memory");
  EXPECT_EQ(db->integer("SELECT count(*) FROM tokens"), 1);
  EXPECT_EQ(db->integer("SELECT count(*) FROM devices WHERE row NOT IN (SELECT device FROM runs)"), 2);
  EXPECT_EQ(db->integer("SELECT integrity_check = 'ok' FROM pragma_integrity_check"), 1);
}

TEST(Upgrade, TheLibraryReadsAReleasedPolicyFileAsItIs) {
  expect_policy_of_released_folder(kReleased / "home/policy.db");
}

TEST(Upgrade, AReleasedFolderOpensWholeAndLosesOnlyItsSecrets) {
  const ReleasedFolder folder;
  EXPECT_THAT(folder.leaking_files(), testing::UnorderedElementsAre("history.db", "policy.db", "pulled.db"));
  History history(folder.path());
  EXPECT_THAT(folder.leaking_files(), testing::IsEmpty());
  expect_whole(history);
  expect_policy_of_released_folder(folder.path() / "policy.db");
  refresh_policy(history);
  expect_policy_of_released_folder(folder.path() / "policy.db");
}

TEST(Upgrade, RunsThatDifferedOnlyInASecretBecomeOneBuild) {
  const ReleasedFolder folder;
  History history(folder.path());
  const Transaction db = history.read();
  EXPECT_EQ(find_run(db, "leaky").device.row, find_run(db, "clean").device.row);
  EXPECT_EQ(find_run(db, "tweaked").device.setup, (vkvet::Setup{{"INTEL_DEBUG", "no16"}}));
  EXPECT_EQ(list_builds(db).size(), 3);
}

TEST(Upgrade, ARunDatedInTheFutureCountsFromItsArrival) {
  const ReleasedFolder folder;
  History history(folder.path());
  const Transaction db = history.read();
  const RunSummary future = find_run(db, "future");
  EXPECT_EQ(find_build(db, future.device.key).last_run, future.received);
}

// Opens the folder, and dies at SQLite's operation of that number. It exits with 0 if there are fewer.
void open_until_killed(const fs::path& folder, int operation) {
  FaultyDisk disk;
  disk.before_operation = [&] {
    if (--operation == 0) {
      std::ignore = std::raise(SIGKILL);
    }
    return SQLITE_OK;
  };
  const History history(folder);
  std::_Exit(0);
}

TEST(UpgradeDeathTest, SurvivesAKillAtAnyPoint) {
  constexpr int kStride = 23;
  int kills = 0;
  bool finished = false;
  for (int operation = 1; !finished && !HasFailure(); operation += kStride) {
    SCOPED_TRACE(operation);
    const ReleasedFolder folder;
    const auto was_killed_or_finished = [&](int status) {
      finished = testing::ExitedWithCode(0)(status);
      return finished || testing::KilledBySignal(SIGKILL)(status);
    };
    EXPECT_EXIT(open_until_killed(folder.path(), operation), was_killed_or_finished, "");
    kills += finished ? 0 : 1;
    expect_policy_of_released_folder(folder.path() / "policy.db");
    History history(folder.path());
    EXPECT_THAT(folder.leaking_files(), testing::IsEmpty());
    expect_whole(history);
  }
  EXPECT_GT(kills, 10);
}

}  // namespace
}  // namespace vkvet
