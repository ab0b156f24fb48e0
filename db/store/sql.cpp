#include "db/store/sql.hpp"

#include <SQLiteCpp/Database.h>
#include <SQLiteCpp/Statement.h>
#include <sqlite3.h>

#include "base/core/strings.hpp"

namespace vkvet {
namespace {

// How long to wait for another process that is writing.
constexpr int kBusyMilliseconds = 60'000;

struct Binder {
  SQLite::Statement& statement;
  int index;

  void operator()(std::monostate /*null*/) const { statement.bind(index); }
  void operator()(std::int64_t number) const { statement.bind(index, number); }
  void operator()(double number) const { statement.bind(index, number); }
  void operator()(std::string_view text) const { statement.bind(index, std::string(text)); }
  void operator()(Blob blob) const {
    statement.bind(index, blob.bytes.empty() ? "" : blob.bytes.data(), static_cast<int>(blob.bytes.size()));
  }
};

std::string uri_of(const std::filesystem::path& file) {
  std::string uri = "file://";
  for (const char c : std::filesystem::absolute(file).string()) {
    const bool has_meaning = c == '%' || c == '?' || c == '#';
    uri += has_meaning ? "%" + format_digits(static_cast<std::uint64_t>(c), 2, 16) : std::string(1, c);
  }
  return uri;
}

}  // namespace

Query::Query(StatementCache& cache, StatementCache::node_type statement)
    : cache_(&cache), statement_(std::move(statement)) {}

Query::Query(Query&& other) noexcept = default;

Query::~Query() {
  if (statement_) {
    statement_.mapped()->tryReset();
    cache_->insert(std::move(statement_));
  }
}

bool Query::next() { return statement_.mapped()->executeStep(); }

bool Query::is_null(int column) const { return statement_.mapped()->isColumnNull(column); }

std::int64_t Query::integer(int column) const { return statement_.mapped()->getColumn(column).getInt64(); }

std::optional<double> Query::real(int column) const {
  return is_null(column) ? std::nullopt : std::optional(statement_.mapped()->getColumn(column).getDouble());
}

std::string Query::text(int column) const { return std::string(blob(column)); }

std::optional<std::string> Query::optional_text(int column) const {
  return is_null(column) ? std::nullopt : std::optional(text(column));
}

std::string_view Query::blob(int column) const {
  const SQLite::Column value = statement_.mapped()->getColumn(column);
  const auto* bytes = static_cast<const char*>(value.getBlob());
  return {bytes, static_cast<std::size_t>(value.getBytes())};
}

Connection::Connection(const std::filesystem::path& file, Mode mode) {
  const bool is_unchanging = mode == Mode::kReadUnchanging;
  const int access = mode == Mode::kWrite ? SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE : SQLITE_OPEN_READONLY;
  const int flags = access | SQLITE_OPEN_NOMUTEX | (is_unchanging ? SQLITE_OPEN_URI : 0);
  const std::string name = is_unchanging ? uri_of(file) + "?immutable=1" : file.string();
  database_ = std::make_unique<SQLite::Database>(name, flags, kBusyMilliseconds);
}

Connection::~Connection() = default;

Query Connection::query(std::string_view sql, SqlValues values) {
  // A statement leaves the cache while it is in use, so that queries may nest.
  auto cached = statements_.find(sql);
  if (cached == statements_.end()) {
    cached = statements_.emplace(sql, std::make_unique<SQLite::Statement>(*database_, std::string(sql)));
  }
  SQLite::Statement& statement = *cached->second;
  int index = 0;
  for (const SqlValue& parameter : values) {
    std::visit(Binder{statement, ++index}, parameter.value);
  }
  return {statements_, statements_.extract(cached)};
}

int Connection::execute(std::string_view sql, SqlValues values) {
  for (Query rows = query(sql, values); rows.next();) {
  }
  return database_->getChanges();
}

std::optional<std::int64_t> Connection::integer(std::string_view sql, SqlValues values) {
  Query row = query(sql, values);
  return row.next() && !row.is_null(0) ? std::optional(row.integer(0)) : std::nullopt;
}

void Connection::script(const std::string& sql) { database_->exec(sql); }

bool Connection::in_transaction() const { return sqlite3_get_autocommit(database_->getHandle()) == 0; }

}  // namespace vkvet
