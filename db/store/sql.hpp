#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <initializer_list>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <variant>

namespace SQLite {
class Database;
class Statement;
}  // namespace SQLite

namespace vkvet {

struct Blob {
  std::string_view bytes;
};

// A parameter of a statement. An empty optional is NULL.
struct SqlValue {
  SqlValue(std::integral auto number) : value(static_cast<std::int64_t>(number)) {}
  SqlValue(double number) : value(number) {}
  SqlValue(const char* text) : value(std::string_view(text)) {}
  SqlValue(std::string_view text) : value(text) {}
  SqlValue(const std::string& text) : value(std::string_view(text)) {}
  SqlValue(Blob blob) : value(blob) {}
  template <class T>
  SqlValue(const std::optional<T>& maybe) : value(maybe ? SqlValue(*maybe).value : std::monostate()) {}

  std::variant<std::monostate, std::int64_t, double, std::string_view, Blob> value;
};

using SqlValues = std::initializer_list<SqlValue>;
using StatementCache = std::multimap<std::string, std::unique_ptr<SQLite::Statement>, std::less<>>;

// A statement with its parameters bound: `for (Query row = db.query(...); row.next();)`. Columns count from 0.
class Query {
 public:
  Query(StatementCache& cache, StatementCache::node_type statement);
  ~Query();
  Query(Query&& other) noexcept;

  bool next();

  bool is_null(int column) const;
  std::int64_t integer(int column) const;
  std::optional<double> real(int column) const;
  std::string text(int column) const;
  std::optional<std::string> optional_text(int column) const;
  // Valid until the next row.
  std::string_view blob(int column) const;

 private:
  StatementCache* cache_;
  StatementCache::node_type statement_;
};

// One connection, for one thread at a time. It prepares each statement once. Failures throw std::runtime_error.
class Connection {
 public:
  enum class Mode {
    kWrite,  // Creates the file if it is missing.
    kRead,
    kReadUnchanging,  // Takes no lock and reads no write-ahead log, so it needs no other file beside this one.
  };

  explicit Connection(const std::filesystem::path& file, Mode mode = Mode::kWrite);
  ~Connection();
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;

  Query query(std::string_view sql, SqlValues values = {});
  // Returns how many rows changed.
  int execute(std::string_view sql, SqlValues values = {});
  // The first column of the first row, unless there is none or it is NULL. Suits INSERT ... RETURNING too.
  std::optional<std::int64_t> integer(std::string_view sql, SqlValues values = {});
  // Several statements, with no parameters.
  void script(const std::string& sql);

  bool in_transaction() const;

 private:
  std::unique_ptr<SQLite::Database> database_;
  StatementCache statements_;
};

}  // namespace vkvet
