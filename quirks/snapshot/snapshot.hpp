#pragma once

// Writes policy.db, the snapshot that the lookup library reads. Link vkvet_snapshot.

#include <filesystem>
#include <functional>
#include <memory>

#include "quirks/policy/policy.hpp"

namespace vkvet {

// Edits a private copy of a policy file, which commit() puts in its place by rename; without that nothing changes.
// Writers of one path wait for each other. A missing or damaged file starts empty, and one of an older format is
// converted; a newer or foreign one is refused with an InputError.
class SnapshotWriter {
 public:
  // Copying and checking a file costs as much as it is large. kFromSpare instead edits the one that an earlier commit
  // replaced, which the caller must know to be whole, and bring up to date. While a reader holds that one with a
  // shared lock, it is kFromFile.
  enum class Start { kFromFile, kEmpty, kFromSpare };

  explicit SnapshotWriter(const std::filesystem::path& path, Start start = Start::kFromFile);
  ~SnapshotWriter();
  SnapshotWriter(const SnapshotWriter&) = delete;
  SnapshotWriter& operator=(const SnapshotWriter&) = delete;

  // Whether it did start empty, so that the caller must put every build back.
  bool started_empty() const;

  // This machine's rules and overrides, as from load_rules().
  void set_rules(std::span<const Rule> rules);

  // Replaces the record of the evidence's build.
  void put(const Evidence& evidence);
  void erase(const std::string& build_key);

  // Merges every record of another file, such as a pulled one, with the record of its build here. The other file's
  // rules, but not its overrides, are kept beside this machine's, which win by name.
  void merge_file(const std::filesystem::path& other);

  // The same for one build, after put() or erase() has dropped what merge_file() added to it.
  void merge_build(const std::filesystem::path& other, const std::string& build_key);

  // Brings inherited failures up to date in the lineages that changed, and replaces the file durably. The last call.
  // `keep_spare` keeps the replaced file, at spare_of(). It is only for a file whose readers all lock it.
  void commit(bool keep_spare = false);

 private:
  void add(const Evidence& evidence);

  struct State;
  std::unique_ptr<State> state_;
};

std::filesystem::path spare_of(const std::filesystem::path& path);

// Rewrites a file of an older format in this one. Any other file, or none, is left as it is.
void upgrade_snapshot(const std::filesystem::path& path);

struct SnapshotContents {
  std::size_t rules = 0;
  std::size_t builds = 0;
};

// Reads and checks all of an untrusted file, and shows each build to `visit`. Throws InputError with what is wrong.
SnapshotContents verify_snapshot(const std::filesystem::path& path,
                                 const std::function<void(const Evidence&)>& visit = {});

// Whether set_rules() would leave the file as it is. Throws InputError if it cannot be read.
bool has_rules(const std::filesystem::path& path, std::span<const Rule> rules);

// The policy file that programs on this machine should read, holding the rules and overrides as they are now:
// $VKVET_POLICY untouched if that is set; otherwise the data folder's, which is rewritten if they changed, or the
// installed one if there is nothing of the user's.
std::filesystem::path current_policy_file();

// The policy that the lookup library gives for the subject from a file. Throws InputError for a bad one.
Policy policy_from(const std::filesystem::path& path, const Subject& subject);

// The same from current_policy_file().
Policy local_policy(const Subject& subject);

}  // namespace vkvet
