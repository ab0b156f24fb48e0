#include "db/store/migrations/format_1.hpp"

#include "base/core/codec.hpp"
#include "db/reports/capabilities.hpp"
#include "db/runs/derived.hpp"
#include "db/runs/policy_store.hpp"
#include "db/store/compress.hpp"
#include "quirks/model/fields.hpp"
#include "quirks/model/privacy.hpp"
#include "quirks/snapshot/snapshot.hpp"

namespace vkvet {
namespace {

// In format 1, integers and lengths are base-128 and doubles are little-endian. A struct is its fields in the order of
// their list, each after its name, and then an empty name.
class Format1Reader {
 public:
  template <class T>
  static T read_whole(std::string_view bytes) {
    Format1Reader reader(bytes);
    T value{};
    reader.read(value);
    reader.bytes_.expect_end();
    return value;
  }

 private:
  explicit Format1Reader(std::string_view bytes) : bytes_(bytes) {}

  template <class T>
  void read(T& value) {
    if constexpr (field_kinds::Listed<T>) {
      read_struct(value);
    } else if constexpr (field_kinds::Optional<T>) {
      if (bytes_.take_varint() != 0) {
        read(value.emplace());
      }
    } else if constexpr (field_kinds::Map<T>) {
      for (std::uint64_t left = bytes_.take_varint(); left > 0; --left) {
        read(value[std::string(take_text())]);
      }
    } else if constexpr (field_kinds::Sequence<T>) {
      for (std::uint64_t left = bytes_.take_varint(); left > 0; --left) {
        typename T::value_type item{};
        read(item);
        value.insert(value.end(), std::move(item));
      }
    } else if constexpr (std::same_as<T, std::string>) {
      value = take_text();
    } else if constexpr (std::floating_point<T>) {
      bytes_.take(sizeof value).copy(reinterpret_cast<char*>(&value), sizeof value);
    } else {
      value = static_cast<T>(bytes_.take_varint());
    }
  }

  template <class T>
  void read_struct(T& value) {
    std::string_view next = take_text();
    while (!next.empty()) {
      bool any_known = false;
      Fields<T>::list(value, [&](std::string_view name, auto& field, bool /*required*/ = false) {
        if (name == next) {
          this->read(field);
          any_known = true;
          next = take_text();
        }
      });
      expect_sound_record(any_known);
    }
  }

  std::string_view take_text() { return bytes_.take(bytes_.take_varint()); }

  RecordBytes bytes_;
};

// All at once, since the caller goes on to change the table.
std::vector<std::int64_t> rows_of(Connection& db, std::string_view sql) {
  std::vector<std::int64_t> rows;
  for (Query query = db.query(sql); query.next();) {
    rows.push_back(query.integer(0));
  }
  return rows;
}

std::string blob_of(Connection& db, std::string_view sql, std::int64_t row) {
  Query query = db.query(sql, {row});
  query.next();
  return std::string(query.blob(0));
}

void convert_device(Connection& db, std::int64_t row) {
  const auto device = Format1Reader::read_whole<Device>(blob_of(db, "SELECT device FROM devices WHERE row = ?", row));
  const auto setup = Format1Reader::read_whole<Setup>(blob_of(db, "SELECT setup FROM devices WHERE row = ?", row));
  db.execute("UPDATE devices SET device = ?, setup = ? WHERE row = ?",
             {Blob{encode(device)}, Blob{encode(setup)}, row});
}

// A run whose set-up loses a variable moves to the build that it was really of.
void convert_run(Connection& db, std::int64_t row) {
  auto run = Format1Reader::read_whole<Run>(decompress(blob_of(db, "SELECT body FROM run_bodies WHERE run = ?", row)));
  const Setup stored_setup = run.setup;
  scrub(run);
  db.execute("UPDATE run_bodies SET body = ? WHERE run = ?", {Blob{compress(encode(run))}, row});
  if (run.setup == stored_setup) {
    return;
  }
  const std::int64_t device_row = measured_device_row(db, run.device, run.setup);
  db.execute("UPDATE runs SET device = ? WHERE row = ?", {device_row, row});
  if (run.setup.empty()) {
    store_probed_capabilities(db, device_row, run.capabilities);
  }
}

}  // namespace

void upgrade_from_format_1(Connection& db) {
  for (const std::int64_t row : rows_of(db, "SELECT row FROM devices")) {
    convert_device(db, row);
  }
  for (const std::int64_t row : rows_of(db, "SELECT row FROM runs ORDER BY row")) {
    convert_run(db, row);
  }
  // Only a run gives a device a set-up.
  db.execute("DELETE FROM devices WHERE setup != ? AND row NOT IN (SELECT device FROM runs)", {Blob{encode(Setup())}});
  for (const std::int64_t row : rows_of(db, "SELECT DISTINCT device FROM runs ORDER BY device")) {
    rederive_build(db, row);
  }
  db.execute("INSERT INTO unfinished_upgrade VALUES (1)");
}

void finish_upgrade(History& history) {
  if (!history.read()->integer("SELECT 1 FROM unfinished_upgrade")) {
    return;
  }
  const std::filesystem::path served = served_policy_file(history.folder());
  std::filesystem::remove(served);
  std::filesystem::remove(spare_of(served));
  upgrade_snapshot(pulled_policy_file(history.folder()));
  upgrade_snapshot(history.folder() / "policy.db");
  try {
    history.erase_deleted_bytes();
  } catch (const std::runtime_error&) {
    return;  // The disk is too full for a copy, or another process reads. The history is whole, and the next opening
             // retries.
  }
  Transaction db = history.write();
  db->execute("DELETE FROM unfinished_upgrade");
  db.commit();
}

}  // namespace vkvet
