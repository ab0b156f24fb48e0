#include "db/runs/devices.hpp"

#include "base/core/codec.hpp"
#include "base/text/text.hpp"
#include "db/store/errors.hpp"
#include "quirks/model/driver.hpp"
#include "quirks/model/fields.hpp"

namespace vkvet {
namespace {

// Calls `visit` on each pair of the parts that tell two builds of one version apart.
void for_build_parts(auto& left, auto& right, auto visit) {
  visit(left.vendor_id, right.vendor_id);
  visit(left.device_id, right.device_id);
  visit(left.driver_id, right.driver_id);
  visit(left.type, right.type);
  visit(left.driver_info, right.driver_info);
  visit(left.driver_uuid, right.driver_uuid);
  visit(left.pipeline_cache_uuid, right.pipeline_cache_uuid);
  visit(left.os, right.os);
  visit(left.cpu_architecture, right.cpu_architecture);
  visit(left.stub, right.stub);
}

// Without ids, only the name tells two GPUs apart.
std::string row_key(const Device& device, const Setup& setup) {
  const std::string key = build_key(device, setup);
  return has_ids(device) ? key : content_hash(key + device.name);
}

std::string version_order(const std::optional<Version>& version) {
  if (!version) {
    return "";
  }
  const auto& [major, minor, patch, build] = version->numbers;
  return formatted("{:08x}{:08x}{:08x}{:08x}{}", major, minor, patch, build, version->devel ? 0 : 1);
}

// Adds a row, or rewrites `row`.
std::int64_t save(Connection& db, std::optional<std::int64_t> row, const Device& device, const Setup& setup) {
  const auto version = driver_version(device);
  const std::string model = has_ids(device) ? model_key(device) : content_hash(model_key(device) + device.name);
  return *db.integer(
      "INSERT INTO devices VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10) ON CONFLICT (row) DO UPDATE SET "
      "key = ?2, model = ?3, name = ?5, driver = ?6, version = ?7, version_order = ?8, device = ?9 RETURNING row",
      {row, row_key(device, setup), model, device.driver_version, device.name, driver_name(device),
       version ? std::optional(version->text) : std::nullopt, version_order(version), Blob{encode(device)},
       Blob{encode(setup)}});
}

std::optional<std::int64_t> row_with_key(Connection& db, std::string_view key) {
  return db.integer("SELECT row FROM devices WHERE key = ?", {key});
}

bool is_measured(Connection& db, std::int64_t row) {
  return db.integer("SELECT 1 FROM runs WHERE device = ?", {row}).has_value();
}

std::optional<StoredDevice> only_compatible(Connection& db, const Device& device) {
  std::optional<StoredDevice> found;
  // An exported profile has a name and no device id.
  for (Query rows = db.query("SELECT row FROM devices WHERE row IN (SELECT row FROM devices WHERE model = ?1 AND "
                             "version_order = ?3 UNION SELECT row FROM devices WHERE name = ?2 AND version_order = ?3) "
                             "AND raw_version = ?4 AND setup = ?5",
                             {model_key(device), device.name, version_order(driver_version(device)),
                              device.driver_version, Blob{encode(Setup{})}});
       rows.next();) {
    StoredDevice stored = load_device(db, rows.integer(0));
    bool agree = true;
    for_build_parts(device, stored.device, [&](const auto& a, const auto& b) { agree &= !a || !b || a == b; });
    if (agree && found) {
      return std::nullopt;
    }
    if (agree) {
      found = std::move(stored);
    }
  }
  return found;
}

}  // namespace

std::int64_t reported_device_row(Connection& db, const Device& device) {
  if (const auto row = row_with_key(db, row_key(device, {}))) {
    return *row;
  }
  auto same = only_compatible(db, device);
  if (!same) {
    return save(db, std::nullopt, device, {});
  }
  if (!is_measured(db, same->row)) {
    for_build_parts(same->device, device, [](auto& known, const auto& said) { known = known ? known : said; });
    save(db, same->row, same->device, {});
  }
  return same->row;
}

std::int64_t measured_device_row(Connection& db, const Device& device, const Setup& setup) {
  if (const auto row = row_with_key(db, row_key(device, setup))) {
    return is_measured(db, *row) ? *row : save(db, row, device, setup);
  }
  const auto same = setup.empty() ? only_compatible(db, device) : std::nullopt;
  return save(db, same && !is_measured(db, same->row) ? std::optional(same->row) : std::nullopt, device, setup);
}

void rewrite_device(Connection& db, std::int64_t row, const Device& device, const Setup& setup) {
  save(db, row, device, setup);
}

StoredDevice load_device(Connection& db, std::int64_t row) {
  Query found = db.query("SELECT key, device, setup FROM devices WHERE row = ?", {row});
  found.next();
  return {row, found.text(0), decode<Device>(found.blob(1)), decode<Setup>(found.blob(2))};
}

void for_each_device(Connection& db, const std::function<void(const StoredDevice&)>& visit) {
  for (Query rows = db.query("SELECT row FROM devices"); rows.next();) {
    visit(load_device(db, rows.integer(0)));
  }
}

StoredDevice find_device(Connection& db, std::string_view key) {
  const auto row = row_with_key(db, key);
  if (!row) {
    throw NotFound(formatted("no device has the key {:.80}", key));
  }
  return load_device(db, *row);
}

}  // namespace vkvet
