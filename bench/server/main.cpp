// Measures a real `vkvet serve` over loopback. All data is synthetic. docs/server.md says how to read the output.

#include <CLI/CLI.hpp>
#include <csignal>
#include <future>
#include <iostream>
#include <nlohmann/json.hpp>
#include <thread>

#include "base/text/text.hpp"
#include "bench/server/latency.hpp"
#include "db/runs/runs.hpp"
#include "tests/support/server_process.hpp"

namespace vkvet {
namespace {

struct Options {
  std::size_t results = 10'000'000;
  std::size_t per_run = 500;
  std::uint32_t gpus = 100;
  std::uint32_t reports = 36'000;
  std::size_t samples = 200;
  std::uint32_t crowd = 0;
  int soak = 0;
};

// After each tenth, this many runs are uploaded one at a time.
constexpr std::uint32_t kLoneRuns = 7;

void say(const std::string& line) { std::cout << line << '\n' << std::flush; }

void in_threads(int count, const std::function<void()>& work) {
  std::vector<std::future<void>> threads(count);
  std::ranges::generate(threads, [&] { return std::async(std::launch::async, work); });
  std::ranges::for_each(threads, &std::future<void>::get);
}

class Bench {
 public:
  explicit Bench(const Options& options) : options_(options), fleet_(options.gpus, options.per_run) {
    const double seconds = seconds_of([&] { store_reports(sandbox_.home(), options.reports); });
    say(formatted("Synthetic data. {} capability reports stored in {:.1f} s.", options.reports, seconds));
  }

  void fill() {
    say("\n  results   results/s   one more upload with the refresh of policy.db, and its size");
    for (std::size_t tenth = 1; tenth <= 10; ++tenth) {
      const std::uint32_t first = runs_;
      const auto end = static_cast<std::uint32_t>(options_.results / options_.per_run * tenth / 10);
      const double seconds = seconds_of([&] {
        std::atomic<std::uint32_t> next = first;
        in_threads(4, [&] {
          Client client(server_.url(), token_);
          for (std::uint32_t serial = next++; serial + kLoneRuns < end; serial = next++) {
            client.post("/api/v1/runs", fleet_.document(serial));
          }
        });
        client_.send("HEAD", "/policy.db");
      });
      std::vector<double> lone;
      for (std::uint32_t serial = end - kLoneRuns; serial < end; ++serial) {
        const std::string body = fleet_.document(serial);
        lone.push_back(seconds_of([&] {
          client_.post("/api/v1/runs", body);
          client_.send("HEAD", "/policy.db");
        }));
      }
      runs_ = end;
      say(formatted("{:9}   {:9.0f}   {:.0f} ms, {}", end * options_.per_run,
                    static_cast<double>((end - first - kLoneRuns) * options_.per_run) / seconds,
                    percentile(lone, 0.5) * 1e3, size_of("served.db")));
    }
    say(formatted("history.db {}; the server's peak memory {}", size_of("history.db"), memory("VmHWM")));
  }

  void time_requests() {
    say("\n  p50 ms    p99 ms   request");
    for (const auto& [kind, examples] : find_workload(client_, fleet_, runs_)) {
      std::vector<double> times;
      try {
        while (times.size() < options_.samples) {
          times.push_back(time_example(client_, examples[times.size() % examples.size()]) * 1e3);
        }
        say(formatted("{:8.1f}  {:8.1f}   {}", percentile(times, 0.5), percentile(times, 0.99), kind));
      } catch (const std::runtime_error& error) {
        say(formatted("  FAILED             {}", std::string_view(error.what())));
        failed = true;
      }
    }
  }

  // 32 clients upload each of the runs twice, while 32 read.
  void crowd() {
    const std::uint32_t first = runs_;
    std::atomic<std::uint32_t> turns = 0;
    std::atomic<std::uint32_t> stored = 0;
    std::mutex mutex;
    std::vector<double> uploads;
    std::vector<double> reads;
    std::uintmax_t longest_log = 0;
    const auto note = [&](std::vector<double>& times, double seconds) {
      const std::scoped_lock lock(mutex);
      times.push_back(seconds * 1e3);
      longest_log = std::max(longest_log, std::filesystem::file_size(sandbox_.home() / "history.db-wal"));
    };
    auto readers = std::async(std::launch::async, in_threads, 32, [&] {
      Client client(server_.url());
      do {
        note(reads, time_example(client, {"/api/v1/runs?limit=20"}));
      } while (turns < 2 * options_.crowd);
    });
    in_threads(32, [&] {
      Client client(server_.url(), token_);
      for (std::uint32_t turn = turns++; turn < 2 * options_.crowd; turn = turns++) {
        const std::string body = fleet_.document(first + turn / 2);
        note(uploads, seconds_of([&] { stored += client.post("/api/v1/runs", body)["stored"].get<std::uint32_t>(); }));
      }
    });
    readers.get();
    runs_ += options_.crowd;
    failed |= stored != options_.crowd;
    say(
        formatted("\nCrowd: {} of {} runs stored; an upload's p50 {:.0f} ms and p99 {:.0f} ms, a read's p99 {:.0f} ms; "
                  "log at most {}",
                  stored.load(), options_.crowd, percentile(uploads, 0.5), percentile(uploads, 0.99),
                  percentile(reads, 0.99), format_bytes(longest_log)));
  }

  // Every kind of request in turn, with an upload after each round.
  void soak() {
    const Workload workload = find_workload(client_, fleet_, runs_);
    const std::jthread load([&](const std::stop_token& stop) {
      Client client(server_.url(), token_);
      for (std::size_t round = 0; !stop.stop_requested(); ++round) {
        for (const auto& [kind, examples] : workload) {
          time_example(client, examples[round % examples.size()]);
        }
        client.post("/api/v1/runs", fleet_.document(runs_));
        ++runs_;
      }
    });
    say("\nSoak:");
    for (int tenth = 1; tenth <= 10; ++tenth) {
      std::this_thread::sleep_for(std::chrono::milliseconds(options_.soak * 100));
      say(formatted("{:6} s   {} runs   memory {}", options_.soak * tenth / 10, runs_.load(), memory("VmRSS")));
    }
    check_backup();
  }

  void stop() {
    say(formatted("\nStopped in {:.1f} s.", seconds_of([&] { failed |= server_.stop(SIGTERM) != 0; })));
  }

  bool failed = false;

 private:
  std::string size_of(std::string_view name) const {
    return format_bytes(std::filesystem::file_size(sandbox_.home() / name));
  }
  std::string memory(std::string_view figure) const { return format_bytes(server_.memory_bytes(figure)); }

  void check_backup() {
    const Sandbox restored;
    std::filesystem::create_directory(restored.home());
    const std::uint32_t acknowledged = runs_;
    const double seconds = seconds_of([&] { sandbox_.vkvet({"backup", restored.home() / "history.db"}); });
    History copy(restored.home());
    History live(sandbox_.home());
    const auto listed = list_runs(copy.read(), {.limit = -1});
    const bool matches = listed.size() >= acknowledged && std::ranges::all_of(listed, [&](const RunSummary& run) {
                           return load_run(copy.read(), run.id) == load_run(live.read(), run.id);
                         });
    failed |= !matches;
    say(formatted("A backup under load took {:.1f} s; its {} runs {}.", seconds, listed.size(),
                  matches ? "match" : "DO NOT MATCH"));
  }

  Options options_;
  Fleet fleet_;
  Sandbox sandbox_;
  std::string token_ = make_token(sandbox_);
  ServerProcess server_{sandbox_};
  Client client_{server_.url(), token_};
  std::atomic<std::uint32_t> runs_ = 0;
};

int measure(int argc, char** argv) {
  Options options;
  CLI::App app("Fills a server with synthetic runs, in $TMPDIR, and times its uploads, queries and pages.");
  app.option_defaults()->always_capture_default();
  app.add_option("--results", options.results, "How many results to upload");
  app.add_option("--per-run", options.per_run, "Results in a run")->check(CLI::Range(4, 10'000));
  app.add_option("--gpus", options.gpus, "GPU models")->check(CLI::PositiveNumber);
  app.add_option("--reports", options.reports, "Capability reports");
  app.add_option("--samples", options.samples, "Times each kind of request is timed");
  app.add_option("--crowd", options.crowd, "Then upload this many runs twice each, from 32 clients, while 32 read");
  app.add_option("--soak", options.soak, "Then keep a mixed load for this many seconds, and back up under it");
  CLI11_PARSE(app, argc, argv);
  if (options.results < 100 * options.per_run) {
    throw std::runtime_error("--results must fill 100 runs at least");
  }
  Bench bench(options);
  bench.fill();
  if (options.samples > 0) {
    bench.time_requests();
  }
  if (options.crowd > 0) {
    bench.crowd();
  }
  if (options.soak > 0) {
    bench.soak();
  }
  bench.stop();
  return bench.failed ? 1 : 0;
}

}  // namespace
}  // namespace vkvet

int main(int argc, char** argv) {
  try {
    return vkvet::measure(argc, argv);
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
