#include "base/os/files.hpp"
#include "db/runs/policy_store.hpp"
#include "db/runs/runs.hpp"
#include "quirks/snapshot/snapshot.hpp"
#include "server/http/listener.hpp"
#include "tests/server/fixture.hpp"
#include "workflows/sharing/outbox.hpp"

namespace vkvet {
namespace {

namespace fs = std::filesystem;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Pair;
using testing::UnorderedElementsAre;

// A server, and a runner with a data folder of its own.
class Fleet : public ServiceTest {
 public:
  Fleet() { runner.environment["VKVET_TOKEN"] = token + "\n"; }

  Finished push(const vkvet::Run& run) const {
    return runner.vkvet({"push", runner.write("run.json", document_of(run)), "--to", url});
  }

  vkvet::Run measure_on_runner(const SyntheticRun& recipe) const {
    vkvet::Run run = recipe.make();
    History history(runner.home());
    store_runs(history, {&run, 1});
    refresh_policy(history);
    return run;
  }

  // The verdict on coopmat for each GPU in the runner's policy.db.
  std::map<std::uint32_t, Verdict> runner_policy() const {
    std::map<std::uint32_t, Verdict> verdicts;
    verify_snapshot(runner.home() / "policy.db", [&](const Evidence& evidence) {
      verdicts[*evidence.subject.device.device_id] =
          derive_policy(evidence.subject, {}, evidence).features.at("coopmat").verdict;
    });
    return verdicts;
  }

  Sandbox runner;
  std::unique_ptr<Listener> listener =
      std::make_unique<Listener>(service, ListenOptions{.port = 0, .log_requests = false});
  std::string url = listener->url();
};

TEST_F(Fleet, ARunIsKeptWhileTheServerIsAwayAndSentLater) {
  {
    Transaction db = service.history.write();
    db->execute("CREATE TRIGGER broken BEFORE INSERT ON runs BEGIN SELECT missing(); END");
    db.commit();
  }
  const Finished away = push(SyntheticRun{.serial = 1}.make());
  EXPECT_EQ(away.exit_code, 3);
  EXPECT_THAT(away.err, HasSubstr("Kept"));
  {
    Transaction db = service.history.write();
    db->execute("DROP TRIGGER broken");
    db.commit();
  }
  EXPECT_EQ(push(SyntheticRun{.serial = 2}.make()).exit_code, 0);
  EXPECT_EQ(json("/api/v1/runs")["runs"].size(), 2);
  EXPECT_THAT(runner.vkvet({"push", "--to", url}).out, HasSubstr("Nothing"));
}

TEST_F(Fleet, ARefusedRunIsSetAsideAndABadTokenLosesNothing) {
  vkvet::Run changed = upload({});
  changed.seed = 1;
  const vkvet::Run other = SyntheticRun{.serial = 1}.make();
  Client stranger(url, "wrong");
  const Delivery kept = deliver(stranger, runner.home(), std::vector{changed, other});
  EXPECT_THAT(kept.kept, UnorderedElementsAre(changed.id, other.id));
  EXPECT_FALSE(kept.server_away);

  Client client(url, token);
  const Delivery sent = deliver(client, runner.home());
  EXPECT_THAT(sent.stored, ElementsAre(other.id));
  EXPECT_THAT(sent.refused, ElementsAre(Pair(changed.id, HasSubstr("different content"))));
  EXPECT_THAT(deliver(client, runner.home()).refused, testing::IsEmpty());
}

TEST_F(Fleet, PullLosesNoLocalMeasurementAndLaterProbesLoseNothingPulled) {
  measure_on_runner({.gpu = 1, .matrix_fails = true});
  measure_on_runner({.gpu = 2});
  upload({.gpu = 1, .serial = 1});
  const auto bad = upload({.gpu = 3, .matrix_fails = true});
  EXPECT_EQ(runner.vkvet({"pull", url, "--json"}).json()["changed"], true);
  EXPECT_EQ(runner.vkvet({"pull", url + "/policy.db", "--json"}).json()["changed"], false);
  measure_on_runner({.gpu = 3, .serial = 1});
  EXPECT_THAT(runner_policy(), ElementsAre(Pair(1, Verdict::kDeny), Pair(2, Verdict::kAllow), Pair(3, Verdict::kDeny)));

  EXPECT_EQ(runner.vkvet({"retract", bad.id, "--server", url, "--reason", "a & b"}).exit_code, 0);
  EXPECT_EQ(json("/api/v1/runs/" + bad.id)["summary"]["retracted"], "by runner: a & b");
  EXPECT_EQ(runner.vkvet({"pull", url}).exit_code, 0);
  EXPECT_EQ(runner_policy().at(3), Verdict::kAllow);
}

TEST_F(Fleet, ADamagedDownloadChangesNothing) {
  upload({.matrix_fails = true});
  ASSERT_EQ(runner.vkvet({"pull", url}).exit_code, 0);
  // The server takes the damaged file for its own, since its size and time are the same.
  upload({.gpu = 1});
  const fs::path served = publish_policy(service.history, service.rules);
  const auto written = fs::last_write_time(served);
  const std::uintmax_t size = fs::file_size(served);
  fs::resize_file(served, size / 2);
  fs::resize_file(served, size);
  fs::last_write_time(served, written);

  const Finished pulled = runner.vkvet({"pull", url});
  EXPECT_EQ(pulled.exit_code, 2);
  EXPECT_THAT(pulled.err, HasSubstr("nothing changed"));
  EXPECT_THAT(runner_policy(), ElementsAre(Pair(0, Verdict::kDeny)));
}

TEST_F(Fleet, ALocalRetractionChangesThePolicyFileAndCanBeUndone) {
  const auto only = measure_on_runner({.gpu = 1, .matrix_fails = true});
  measure_on_runner({.gpu = 2});
  EXPECT_EQ(runner.vkvet({"retract", only.id.substr(0, 6), "--json"}).json()["retracted"], Json::array({only.id}));
  EXPECT_THAT(runner_policy(), ElementsAre(Pair(2, Verdict::kAllow)));
  EXPECT_EQ(runner.vkvet({"retract", only.id, "--undo"}).exit_code, 0);
  EXPECT_EQ(runner_policy().at(1), Verdict::kDeny);
  EXPECT_EQ(runner.vkvet({"retract", "zzz"}).exit_code, 2);
}

TEST_F(Fleet, AfterARestoreThePolicyIsThatOfTheBackup) {
  measure_on_runner({.gpu = 1});
  ASSERT_EQ(runner.vkvet({"backup", "monday.db"}).exit_code, 0);
  measure_on_runner({.gpu = 2});
  fs::rename(runner.path("monday.db"), runner.home() / "history.db");
  measure_on_runner({.gpu = 3});
  EXPECT_THAT(runner_policy(), ElementsAre(Pair(1, Verdict::kAllow), Pair(3, Verdict::kAllow)));
}

TEST_F(Fleet, ABadAddressOrFileIsBadInput) {
  for (const char* address : {"localhost", "ftp://localhost", "http://", "http://user:secret@localhost"}) {
    EXPECT_THROW(Client{address}, InputError) << address;
  }
  const Finished pushed = runner.vkvet({"push", runner.write("run.json", "{}"), "--to", url});
  EXPECT_EQ(pushed.exit_code, 2);
  EXPECT_THAT(pushed.err, HasSubstr("run.json: /runs must be"));
  EXPECT_EQ(runner.vkvet({"backup", "copy.db"}).exit_code, 2);
}

}  // namespace
}  // namespace vkvet
