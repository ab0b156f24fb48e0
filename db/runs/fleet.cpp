#include "db/runs/fleet.hpp"

#include <nlohmann/json.hpp>

#include "db/reports/capabilities.hpp"
#include "db/runs/runs.hpp"

namespace vkvet {

Json fleet_totals(Connection& db) {
  Query row = db.query(
      "SELECT count(*), (SELECT count(*) FROM builds), (SELECT coalesce(sum(runs), 0) FROM builds), "
      "(SELECT count(*) FROM devices) - (SELECT count(*) FROM builds), total(changes ->> '$.broken.count'), "
      "total(changes ->> '$.slower.count'), total(changes ->> '$.fixed.count'), total(changes ->> '$.faster.count') "
      "FROM lines");
  row.next();
  Json totals;
  for (int column = 0;
       const char* name : {"lines", "builds", "runs", "reported", "broken", "slower", "fixed", "faster"}) {
    totals[name] = row.integer(column++);
  }
  return totals;
}

std::int64_t lineage_generation(Connection& db, std::string_view lineage) {
  // The whole model counts, since a lineage inherits from its other set-ups. So does the number of builds, because one
  // whose last run is retracted leaves without a newer generation.
  return db
      .integer(
          "SELECT (max(generation) << 20) + count(*) FROM devices d CROSS JOIN builds b ON b.device = d.row "
          "CROSS JOIN evidence e ON e.device = d.row WHERE model = "
          "(SELECT model FROM builds JOIN devices ON row = builds.device WHERE line = ? LIMIT 1)",
          {lineage})
      .value_or(0);
}

std::vector<Device> newest_devices(Connection& db) {
  std::vector<Device> devices;
  for (Query rows = db.query("SELECT row, max(version_order) FROM devices GROUP BY model"); rows.next();) {
    devices.push_back(load_device(db, rows.integer(0)).device);
  }
  return devices;
}

std::vector<StoredDevice> versions_of(Connection& db, const StoredDevice& device, std::int64_t limit) {
  std::vector<StoredDevice> devices;
  for (Query rows = db.query("SELECT row FROM devices WHERE model = (SELECT model FROM devices WHERE row = ?) "
                             "ORDER BY version_order DESC LIMIT ?",
                             {device.row, limit});
       rows.next();) {
    devices.push_back(load_device(db, rows.integer(0)));
  }
  return devices;
}

ComparedSide compared_side(Connection& db, const std::string& name) {
  const std::optional<std::int64_t> row = db.integer("SELECT row FROM devices WHERE key = ?", {name});
  if (!row) {
    return {load_run(db, name), true};
  }
  if (const auto build = probed_build(db, name)) {
    return {standing_results(db, *build)};
  }
  return {{.device = load_device(db, *row).device, .capabilities = load_capabilities(db, *row).capabilities}};
}

}  // namespace vkvet
