#include "workflows/sharing/pull.hpp"

#include "base/core/error.hpp"
#include "base/os/files.hpp"
#include "base/os/scratch_path.hpp"
#include "base/text/text.hpp"
#include "db/runs/policy_store.hpp"
#include "server/client/client.hpp"

namespace vkvet {
namespace fs = std::filesystem;
namespace {

constexpr std::string_view kPolicyPath = "/policy.db";
constexpr std::size_t kMostNoteBytes = 1 << 16;

// The note beside a pulled file is "URL FINGERPRINT ETAG": the ETag counts only for that server and that very file.
fs::path note_file(const fs::path& pulled) { return fs::path(pulled).replace_extension(".etag"); }

std::string note_prefix(const Client& client, const fs::path& pulled) {
  return concat(client.url(), " ", file_fingerprint(pulled), " ");
}

std::string known_etag(const Client& client, const fs::path& pulled) {
  const std::string note = fs::exists(note_file(pulled)) ? read_file(note_file(pulled), kMostNoteBytes) : "";
  const std::string prefix = note_prefix(client, pulled);
  return note.starts_with(prefix) ? note.substr(prefix.size()) : "";
}

SnapshotContents verified(const Client& client, const fs::path& file) {
  try {
    return verify_snapshot(file);
  } catch (const InputError& error) {
    throw InputError(formatted("what {} sent is no policy that this vkvet can use, so nothing changed: {}",
                               client.url(), error.what()));
  }
}

PulledPolicy fetch(Client& client, const fs::path& pulled) {
  const ScratchPath download(temporary_beside(pulled));
  const auto etag = client.download(std::string(kPolicyPath), download.path(), known_etag(client, pulled));
  if (!etag) {
    return {.changed = false, .contents = verified(client, pulled)};
  }
  const SnapshotContents contents = verified(client, download.path());
  replace_file(download.path(), pulled);
  write_file(note_file(pulled), note_prefix(client, pulled) + *etag);
  return {.changed = true, .contents = contents};
}

}  // namespace

PulledPolicy pull_policy(std::string_view url, const fs::path& folder) {
  if (url.ends_with(kPolicyPath)) {
    url.remove_suffix(kPolicyPath.size());
  }
  Client client(url);
  History history(folder);
  const PulledPolicy pulled = fetch(client, pulled_policy_file(history.folder()));
  refresh_policy(history);
  return pulled;
}

}  // namespace vkvet
