#include <csignal>
#include <fstream>
#include <future>
#include <thread>

#include "db/runs/policy_store.hpp"
#include "db/runs/runs.hpp"
#include "quirks/snapshot/snapshot.hpp"
#include "server/client/client.hpp"
#include "tests/server/faulty_disk.hpp"
#include "tests/server/fixture.hpp"
#include "tests/support/server_process.hpp"

namespace vkvet {
namespace {

namespace fs = std::filesystem;

// Checks that the file is sound and that no run is in it in part. Returns how many there are.
std::int64_t count_whole_runs(History& history) {
  const Transaction db = history.read();
  EXPECT_EQ(db->integer("SELECT integrity_check = 'ok' FROM pragma_integrity_check"), 1);
  const auto runs = db->integer("SELECT count(*) FROM runs");
  EXPECT_EQ(db->integer("SELECT count(*) FROM run_bodies"), runs);
  EXPECT_EQ(db->integer("SELECT total(runs) FROM builds"), runs);
  EXPECT_EQ(db->integer("SELECT count(*) FROM results"), db->integer("SELECT total(results) FROM runs"));
  EXPECT_EQ(db->integer("SELECT count(*) FROM evidence"), db->integer("SELECT count(*) FROM builds"));
  return *runs;
}

std::vector<vkvet::Run> pair_of_runs(std::uint32_t gpu) {
  std::vector runs{SyntheticRun{.gpu = gpu, .driver = 1}.make(), SyntheticRun{.gpu = gpu, .driver = 2}.make()};
  for (vkvet::Run& run : runs) {
    run.capabilities = {};
  }
  return runs;
}

TEST(Durability, AFailingDiskGivesAServerErrorStoresNothingAndNeedsNoRestart) {
  FaultyDisk disk;
  const Sandbox sandbox;
  Service service(sandbox.home());
  const std::string token = add_token(service.history, "runner");
  std::uint32_t pairs = 0;
  for (const int fault : {SQLITE_FULL, SQLITE_IOERR}) {
    for (int failing = 0, status = 500; status == 500; ++failing) {
      const std::string body = dump_json(runs_document(pair_of_runs(pairs)));
      disk.before_operation = [fault, left = failing]() mutable { return left-- > 0 ? SQLITE_OK : fault; };
      status = service.answer(post_request("/api/v1/runs", token, body)).status;
      disk.before_operation = [] { return SQLITE_OK; };
      ASSERT_THAT(status, testing::AnyOf(500, 201)) << "at operation " << failing;
      ASSERT_TRUE(failing > 0 || status == 500);
      pairs += status == 201 ? 1 : 0;
      ASSERT_EQ(count_whole_runs(service.history), 2 * pairs) << "at operation " << failing;
    }
  }
}

TEST(Durability, APowerLossAtAnyOperationKeepsWhatWasAcknowledged) {
  struct Image {
    std::map<std::string, std::string> files;
    std::int64_t acknowledged;
  };
  std::vector<Image> images;
  {
    FaultyDisk disk;
    std::minstd_rand random(trial_length("VKVET_FUZZ_SEED", 1));
    std::int64_t acknowledged = 0;
    const std::uint32_t stride = trial_length("VKVET_POWER_LOSS_STRIDE", 9);
    disk.before_operation = [&, count = 0U]() mutable {
      if (count++ % stride == 0) {
        images.push_back({disk.after_power_loss(0, random), acknowledged});
        images.push_back({disk.after_power_loss(0.9, random), acknowledged});
      }
      return SQLITE_OK;
    };
    const Sandbox sandbox;
    History history(sandbox.home());
    for (const std::uint32_t gpu : {1, 2}) {
      acknowledged += static_cast<std::int64_t>(store_runs(history, pair_of_runs(gpu)));
    }
  }
  RecordProperty("images", static_cast<int>(images.size()));
  ASSERT_EQ(images.back().acknowledged, 4);
  for (const auto& [files, acknowledged] : images) {
    const Sandbox sandbox;
    fs::create_directory(sandbox.home());
    for (const auto& [path, content] : files) {
      std::ofstream(sandbox.home() / fs::path(path).filename(), std::ios::binary) << content;
    }
    const FaultyDisk quick;
    History history(sandbox.home());
    ASSERT_THAT(count_whole_runs(history), testing::AnyOf(acknowledged, acknowledged + 2));
  }
}

// Uploads, and asks for the policy file in between, until the server is gone. Returns the acknowledged runs.
std::vector<vkvet::Run> upload_until_away(const std::string& url, const std::string& token, std::uint32_t& serial) {
  std::vector<vkvet::Run> acknowledged;
  try {
    for (Client client(url, token);;) {
      ++serial;
      vkvet::Run run = SyntheticRun{.gpu = serial % 3, .driver = serial % 4, .serial = serial, .results = 40}.make();
      client.post("/api/v1/runs", document_of(run));
      acknowledged.push_back(std::move(run));
      EXPECT_EQ(client.send("GET", "/policy.db").status, 200);
    }
  } catch (const ServerAway& away) {
    EXPECT_THAT(away.what(), testing::HasSubstr("no answer"));
  }
  return acknowledged;
}

TEST(Durability, AKilledServerLosesNoAcknowledgedUpload) {
  constexpr std::uint32_t kKillsInAFolder = 5;
  std::minstd_rand random(trial_length("VKVET_FUZZ_SEED", 1));
  std::size_t checked = 0;
  for (std::uint32_t kills = 0; kills < trial_length("VKVET_KILLS", kKillsInAFolder); kills += kKillsInAFolder) {
    const Sandbox sandbox;
    {
      // This kill comes while the history is being created, or the first policy files are.
      ServerProcess server(sandbox);
      while (!History::exists(sandbox.home())) {
        std::this_thread::sleep_for(std::chrono::microseconds(200));
      }
      std::this_thread::sleep_for(std::chrono::microseconds(random() % 20'000));
      server.stop(SIGKILL);
    }
    const std::string token = make_token(sandbox);
    for (std::uint32_t serial = 0, round = 1; round < kKillsInAFolder; ++round) {
      ServerProcess server(sandbox);
      // However slow the machine, each kill has an acknowledged run to lose.
      const vkvet::Run first = SyntheticRun{.serial = ++serial}.make();
      Client(server.url(), token).post("/api/v1/runs", document_of(first));
      auto uploads = std::async(std::launch::async, upload_until_away, server.url(), token, std::ref(serial));
      std::this_thread::sleep_for(std::chrono::microseconds(random() % 300'000));
      server.stop(SIGKILL);
      History history(sandbox.home());
      std::vector<vkvet::Run> acknowledged = uploads.get();
      acknowledged.push_back(first);
      for (const vkvet::Run& run : acknowledged) {
        ASSERT_EQ(load_run(history.read(), run.id), run);
        ++checked;
      }
      count_whole_runs(history);
      if (fs::exists(sandbox.home() / "served.db")) {
        verify_snapshot(sandbox.home() / "served.db");
      }
      refresh_policy(history);
      ASSERT_EQ(verify_snapshot(sandbox.home() / "policy.db").builds, list_builds(history.read()).size());
    }
  }
  RecordProperty("acknowledged", static_cast<int>(checked));
}

TEST(Durability, ManyUploadersReadersAndABackupAtOnce) {
  constexpr std::uint32_t kThreads = 32;
  const std::uint32_t reports = trial_length("VKVET_REPORTS", 32);
  const auto recipe = [](std::uint32_t serial) {
    return SyntheticRun{.gpu = serial % 8, .driver = serial % 5, .serial = serial, .results = 20};
  };
  const Sandbox sandbox;
  const std::string token = make_token(sandbox);
  ServerProcess server(sandbox, {"--quiet"});
  const std::string& url = server.url();
  std::atomic<std::uint32_t> sent = 0;
  std::atomic<std::uint32_t> stored = 0;
  std::atomic<bool> done = false;
  std::vector<std::future<void>> uploaders;
  std::vector<std::future<std::uintmax_t>> readers;
  for (std::uint32_t thread = 0; thread < kThreads; ++thread) {
    uploaders.push_back(std::async(std::launch::async, [&] {
      Client client(url, token);
      for (std::uint32_t turn = sent++; turn < 2 * reports; turn = sent++) {
        stored += client.post("/api/v1/runs", document_of(recipe(turn / 2).make()))["stored"].get<std::uint32_t>();
      }
    }));
    readers.push_back(std::async(std::launch::async, [&, thread] {
      std::uintmax_t longest_log = 0;
      for (Client client(url); !done; std::this_thread::sleep_for(std::chrono::milliseconds(100))) {
        client.get(thread % 2 == 0 ? "/api/v1/runs?limit=5" : "/api/v1/changes?limit=2");
        longest_log = std::max(longest_log, fs::file_size(sandbox.home() / "history.db-wal"));
      }
      return longest_log;
    }));
  }
  while (stored < reports / 2 && uploaders[0].wait_for(std::chrono::milliseconds(20)) != std::future_status::ready) {
  }
  const std::uint32_t before_backup = stored;
  const Sandbox restored;
  fs::create_directory(restored.home());
  EXPECT_EQ(sandbox.vkvet({"backup", restored.home() / "history.db"}).exit_code, 0);
  for (auto& uploader : uploaders) {
    EXPECT_NO_THROW(uploader.get());
  }
  done = true;
  for (auto& reader : readers) {
    EXPECT_LT(reader.get(), 64 << 20);
  }
  EXPECT_EQ(stored, reports);
  History history(sandbox.home());
  EXPECT_EQ(count_whole_runs(history), reports);
  History copy(restored.home());
  EXPECT_GE(count_whole_runs(copy), before_backup);
  for (const RunSummary& run : list_runs(copy.read(), {.limit = reports})) {
    EXPECT_EQ(load_run(copy.read(), run.id), load_run(history.read(), run.id));
  }
  EXPECT_EQ(server.stop(SIGTERM), 0);
}

}  // namespace
}  // namespace vkvet
