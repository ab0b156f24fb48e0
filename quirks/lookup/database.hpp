#pragma once

// The little of SQLite that policy.db needs. The lookup library links no wrapper library.

#include <filesystem>
#include <memory>

#include "quirks/evidence/records.hpp"

struct sqlite3;

namespace vkvet {

inline constexpr int kPolicyApplicationId = 0x766b7670;  // "vkvp"

// Errors are FormatErrors.
class Database {
 public:
  using Row = std::vector<std::string>;

  // kSnapshot takes no lock and creates no file, trusts nothing in the file, and checks that it is a policy file of
  // this format or an older one. kGlance is the same for any database, without its write-ahead log. kDraft is for a
  // private file, and neither journals nor syncs.
  enum class Mode { kSnapshot, kGlance, kDraft };

  Database(const std::filesystem::path& path, Mode mode);

  // Runs one statement with these values as blobs, and returns its rows.
  std::vector<Row> query(const std::string& sql, std::initializer_list<std::string_view> values = {});

  // The format of a snapshot.
  std::int64_t format() const { return format_; }

  // Has SQLite look over every page, which takes as long as the file is large.
  void check_integrity();

 private:
  void check(int code) const;
  void check_header();

  struct Close {
    void operator()(sqlite3* handle) const;
  };
  std::unique_ptr<sqlite3, Close> handle_;
  std::int64_t format_ = kPolicyFormatVersion;
};

}  // namespace vkvet
