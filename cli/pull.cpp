#include <CLI/CLI.hpp>
#include <iostream>
#include <nlohmann/json.hpp>

#include "base/os/files.hpp"
#include "base/text/text.hpp"
#include "cli/verb.hpp"
#include "db/runs/policy_store.hpp"
#include "quirks/snapshot/snapshot.hpp"
#include "server/client/client.hpp"

namespace vkvet {
namespace fs = std::filesystem;
namespace {

struct Options {
  std::string url;
  bool json = false;
};

struct Scratch {
  fs::path path;
  ~Scratch() {
    std::error_code absent;
    fs::remove(path, absent);
  }
};

// The note beside a pulled file is "URL FINGERPRINT ETAG": the ETag counts only for that server and that very file.
std::string note_prefix(const Client& client, const fs::path& pulled) {
  return concat(client.url(), " ", file_fingerprint(pulled), " ");
}

SnapshotContents verified(const Client& client, const fs::path& file) {
  try {
    return verify_snapshot(file);
  } catch (const InputError& error) {
    throw InputError(formatted("what {} sent is no policy that this vkvet can use, so nothing changed: {}",
                               client.url(), error.what()));
  }
}

// Returns whether the server had something new.
bool fetch(Client& client, const fs::path& pulled) {
  const fs::path note_file = fs::path(pulled).replace_extension(".etag");
  const std::string note = fs::exists(note_file) ? read_file(note_file, 1 << 16) : "";
  const std::string prefix = note_prefix(client, pulled);
  const Scratch download{temporary_beside(pulled)};
  const auto etag =
      client.download("/policy.db", download.path, note.starts_with(prefix) ? note.substr(prefix.size()) : "");
  if (etag) {
    verified(client, download.path);
    replace_file(download.path, pulled);
    write_file(note_file, note_prefix(client, pulled) + *etag);
  }
  return etag.has_value();
}

Exit pull(const Options& options) {
  constexpr std::string_view kFileName = "/policy.db";
  Client client(options.url.substr(0, options.url.size() - (options.url.ends_with(kFileName) ? kFileName.size() : 0)));
  History history(data_folder());
  const fs::path pulled = pulled_policy_file(history.folder());
  const bool changed = fetch(client, pulled);
  refresh_policy(history);
  const auto [rules, builds] = verified(client, pulled);
  std::cout << (options.json
                    ? dump_json({{"changed", changed}, {"rules", rules}, {"builds", builds}}, 2)
                    : formatted("{} the server's policy (rules: {}, driver builds: {}), merged with this machine's.",
                                changed ? "Pulled" : "Already had", rules, builds))
            << '\n';
  return Exit::kDone;
}

Action declare(CLI::App& app) {
  auto options = std::make_shared<Options>();
  app.add_option("url", options->url, "The server, or any place that serves its policy.db")->required();
  app.add_flag("--json", options->json, "Print JSON");
  return [options] { return pull(*options); };
}

const Verb kPull("pull", "Fetch a server's policy, check it, and merge it with this machine's measurements",
                 "vkvet pull https://vkvet.example.org", declare);

}  // namespace
}  // namespace vkvet
