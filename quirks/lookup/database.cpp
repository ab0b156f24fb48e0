#include "quirks/lookup/database.hpp"

#include <sqlite3.h>

#include <cctype>
#include <utility>

#include "base/core/strings.hpp"

namespace vkvet {
namespace {

using Kind = FormatError::Kind;

constexpr int kMostRecordBytes = 32 << 20;

// Only a URI can say "immutable", without which SQLite would lock the file and look for a journal.
std::string snapshot_uri(const std::filesystem::path& path) {
  std::string uri = "file:";
  for (const char8_t c : path.u8string()) {
    uri += c < 0x80 && std::isalnum(c) != 0 ? std::string(1, static_cast<char>(c)) : "%" + format_digits(c, 2, 16);
  }
  return uri + "?immutable=1";
}

// Opening a pipe would wait for ever.
void check_is_file(const std::filesystem::path& path) {
  std::error_code error;
  const std::filesystem::file_type type = std::filesystem::status(path, error).type();
  if (type == std::filesystem::file_type::not_found) {
    throw FormatError(Kind::kMissing, "there is no such file");
  }
  if (type != std::filesystem::file_type::regular) {
    throw FormatError(Kind::kUnreadable, error ? error.message() : "it is not a file");
  }
}

}  // namespace

void Database::Close::operator()(sqlite3* handle) const { sqlite3_close(handle); }

Database::Database(const std::filesystem::path& path, Mode mode) {
  sqlite3* handle = nullptr;
  const auto open = [&](const char* name, int flags) {
    const int code = sqlite3_open_v2(name, &handle, flags | SQLITE_OPEN_NOMUTEX, nullptr);
    handle_.reset(handle);
    check(code);
    sqlite3_db_config(handle, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, nullptr);
    sqlite3_db_config(handle, SQLITE_DBCONFIG_ENABLE_VIEW, 0, nullptr);
    sqlite3_db_config(handle, SQLITE_DBCONFIG_ENABLE_TRIGGER, 0, nullptr);
    sqlite3_limit(handle, SQLITE_LIMIT_LENGTH, kMostRecordBytes);
  };
  if (mode == Mode::kDraft) {
    open(reinterpret_cast<const char*>(path.u8string().c_str()), SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE);
    query("PRAGMA journal_mode = OFF");
    query("PRAGMA synchronous = OFF");
    return;
  }
  check_is_file(path);
  open(snapshot_uri(path).c_str(), SQLITE_OPEN_READONLY | SQLITE_OPEN_URI);
  if (mode == Mode::kSnapshot) {
    check_header();
  }
  query("PRAGMA cell_size_check = ON");
  query("PRAGMA temp_store = MEMORY");
}

std::vector<Database::Row> Database::query(const std::string& sql, std::initializer_list<std::string_view> values) {
  sqlite3_stmt* statement = nullptr;
  check(sqlite3_prepare_v2(handle_.get(), sql.c_str(), -1, &statement, nullptr));
  const std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> owner(statement, sqlite3_finalize);
  int index = 0;
  for (const std::string_view value : values) {
    check(sqlite3_bind_blob64(statement, ++index, value.empty() ? "" : value.data(), value.size(), SQLITE_STATIC));
  }
  std::vector<Row> rows;
  int code = SQLITE_OK;
  while ((code = sqlite3_step(statement)) == SQLITE_ROW) {
    Row& row = rows.emplace_back();
    for (int column = 0; column < sqlite3_column_count(statement); ++column) {
      const auto* bytes = static_cast<const char*>(sqlite3_column_blob(statement, column));
      row.emplace_back(bytes, bytes + (bytes != nullptr ? sqlite3_column_bytes(statement, column) : 0));
    }
  }
  check(code);
  return rows;
}

void Database::check_integrity() {
  const std::string verdict = query("PRAGMA integrity_check(1)").at(0).at(0);
  if (verdict != "ok") {
    throw FormatError(Kind::kDamaged, concat("it is damaged: ", verdict.substr(verdict.rfind('\n') + 1)));
  }
}

void Database::check(int code) const {
  switch (code) {
    case SQLITE_OK:
    case SQLITE_DONE:
      return;
    case SQLITE_NOMEM:
      throw std::bad_alloc();
    case SQLITE_NOTADB:
      throw FormatError(Kind::kNoDatabase, "it is not a policy file");
    case SQLITE_CANTOPEN:
    case SQLITE_FULL:
    case SQLITE_IOERR:
    case SQLITE_PERM:
    case SQLITE_READONLY:
      throw FormatError(Kind::kUnreadable, sqlite3_errmsg(handle_.get()));
    default:
      throw FormatError(Kind::kDamaged, concat("it is damaged: ", sqlite3_errstr(code)));
  }
}

void Database::check_header() {
  const auto number = [&](const char* pragma) { return std::stoll(query(pragma).at(0).at(0)); };
  if (number("PRAGMA application_id") != kPolicyApplicationId) {
    throw FormatError(number("PRAGMA page_count") == 0 ? Kind::kNoDatabase : Kind::kForeign, "it is not a policy file");
  }
  format_ = number("PRAGMA user_version");
  if (std::cmp_greater(format_, kPolicyFormatVersion)) {
    throw FormatError(Kind::kNewer, concat("it is in format ", std::to_string(format_), ", and this vkvet reads up to ",
                                           std::to_string(kPolicyFormatVersion), ": upgrade it"));
  }
}

}  // namespace vkvet
