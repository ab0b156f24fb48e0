#pragma once

#include <vector>

#include "base/json/json.hpp"
#include "db/runs/devices.hpp"
#include "quirks/model/run.hpp"

namespace vkvet {

// A device with runs that count.
struct Build : StoredDevice {
  std::string model;
  std::string lineage;  // Shared by the builds of one model, OS and set-up, which differ only in the driver's version.
  std::int64_t runs = 0;
  std::string first_run;  // When they started.
  std::string last_run;
};

// An empty field matches every build.
struct BuildFilter {
  std::string key;
  std::string model;
  std::string lineage;
  std::string driver;   // "radv".
  std::string version;  // "25.1.9".
  std::string name;     // A part of the device's name, in any case.
  bool newest = false;  // Only the newest build of each lineage.
  std::int64_t offset = 0;
  std::int64_t limit = -1;  // No limit.
};

// By name, and within a lineage the newest driver first.
std::vector<Build> list_builds(Connection& db, const BuildFilter& filter = {});

// Empty for a device that was only reported, or is unknown.
std::optional<Build> probed_build(Connection& db, const std::string& key);

// The same, but throws NotFound.
Build find_build(Connection& db, std::string_view key);

// The build of the same lineage with the next older driver.
std::optional<Build> previous_build(Connection& db, const Build& build);

// A build's runs as one, with the result that stands for each test (see standing.hpp). Builds are compared by this.
// `at_hand` is a stored run that need not be read again.
Run standing_results(Connection& db, const Build& build, const Run* at_hand = nullptr);

// What changed with the newest driver of a lineage. It is kept up to date as runs arrive.
struct LineageChanges {
  std::string lineage;
  StoredDevice newest;
  std::optional<StoredDevice> previous;
  std::string last_run;
  // JSON: "same", and for each of kChangeLists {"count", "first"}. Broken, fixed, slower and faster list three changes.
  std::string changes;
};

// Lineages where something broke come first, then those where something slowed, then the most recently probed.
std::vector<LineageChanges> list_lineage_changes(Connection& db, std::int64_t limit = -1, std::int64_t offset = 0);

// One result, without its details, which are results[position] of the run.
struct ResultPoint {
  std::string build;  // Its key.
  std::optional<std::string> version;
  std::string run;
  std::string started;
  std::size_t position = 0;
  std::string outcome;
  std::optional<double> median_us;
  std::optional<double> low_us;  // The least and greatest of the times that the median is of.
  std::optional<double> high_us;
  std::string shader_hash;
};

// The standing result of CASE@VARIANT on each build of a lineage that has one, oldest driver first.
std::vector<ResultPoint> result_across_versions(Connection& db, std::string_view lineage, std::string_view result_id);

// Its results among a build's newest `runs` runs, newest first.
std::vector<ResultPoint> result_across_runs(Connection& db, const Build& build, std::string_view result_id,
                                            std::int64_t runs = 100);

void to_json(Json& json, const Build& build);
void to_json(Json& json, const LineageChanges& lineage);
void to_json(Json& json, const ResultPoint& point);

}  // namespace vkvet
