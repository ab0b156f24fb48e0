#include "db/search/index.hpp"

#include <algorithm>

#include "base/core/codec.hpp"
#include "base/text/text.hpp"
#include "base/text/word_filter.hpp"
#include "db/runs/purge.hpp"
#include "quirks/formats/plain_names.hpp"
#include "quirks/model/driver.hpp"
#include "quirks/model/fields.hpp"

namespace vkvet {
namespace {

std::string model_keywords(const Device& device) {
  std::string keywords = driver_name(device).value_or("");
  if (device.driver_info.value_or("").find("Mesa") != std::string::npos) {
    keywords += " mesa";
  }
  if (device.type == "cpu") {
    keywords += " software";
  }
  if (const auto vendor = vendor_of(device)) {
    keywords += formatted(" {0} {1:04x} 0x{1:04x}", vendor_title(*vendor), *vendor);
  }
  if (device.device_id) {
    keywords += formatted(" {0:04x} 0x{0:04x} {1:04x}:{0:04x} 0x{1:04x}:0x{0:04x}", *device.device_id,
                          device.vendor_id.value_or(0));
  }
  return lower_case(keywords);
}

// The OS of each row of `devices`. One driver may serve a GPU on several.
std::vector<std::string> load_systems(Connection& db, std::size_t rows) {
  std::vector<std::string> systems(rows);
  for (Query device = db.query("SELECT row, device FROM devices"); device.next();) {
    systems.at(static_cast<std::size_t>(device.integer(0))) =
        lower_case(decode<Device>(device.blob(1)).os.value_or(""));
  }
  return systems;
}

std::vector<SearchIndex::Model> load_models(Connection& db, const std::vector<bool>& has_report) {
  const std::vector<std::string> systems = load_systems(db, has_report.size());
  std::vector<SearchIndex::Model> models;
  std::string model_key;
  std::string keywords;
  std::string raw_name;
  std::string name;
  for (Query device = db.query("SELECT row, model, name, driver, version FROM devices INDEXED BY devices_by_model "
                               "ORDER BY model DESC, version_order DESC");
       device.next();) {
    if (models.empty() || device.blob(1) != model_key) {
      model_key = device.blob(1);
      keywords = model_keywords(load_device(db, device.integer(0)).device);
      models.push_back({.driver = device.text(3)});
    }
    if (device.blob(2) != raw_name) {
      raw_name = device.blob(2);
      name = normalised(raw_name);
    }
    const auto row = static_cast<std::size_t>(device.integer(0));
    std::vector<SearchIndex::Entry>& entries = models.back().entries;
    entries.push_back({.row = row,
                       .name = name,
                       .version = device.text(4),
                       .keywords = concat(keywords, " ", systems[row]),
                       .has_report = has_report[row]});
    // Of one version, the build without a set-up stands for the GPU.
    for (auto entry = entries.end() - 1; entry != entries.begin() && entry->has_report; --entry) {
      if (std::prev(entry)->has_report || std::prev(entry)->version != entry->version) {
        break;
      }
      std::iter_swap(entry, std::prev(entry));
    }
  }
  std::ranges::stable_sort(models, {}, [](const auto& model) -> std::string_view { return model.entries[0].name; });
  return models;
}

}  // namespace

SearchIndex load_search_index(Connection& db) {
  SearchIndex index{.rows = static_cast<std::size_t>(db.integer("SELECT max(row) FROM devices").value_or(0)) + 1};
  index.models = load_models(db, devices_with_any(db, FactKind::kSource, index.rows));
  index.lists_extensions = devices_with_any(db, FactKind::kExtension, index.rows);
  index.lists_shapes = devices_with_any(db, FactKind::kShape, index.rows);
  for (Query fact = db.query("SELECT DISTINCT name, kind FROM facts ORDER BY name, kind"); fact.next();) {
    const auto kind = static_cast<FactKind>(fact.blob(1).front());
    if (kind != FactKind::kShape && kind != FactKind::kSource) {
      index.names.try_emplace(lower_case(fact.blob(0)), SearchIndex::FactName{fact.text(0), kind});
    }
  }
  return index;
}

std::int64_t reports_generation(Connection& db) {
  const auto stored = db.integer("SELECT (SELECT count(*) FROM reports) + coalesce(max(row), 0) FROM devices");
  return with_purges(db, stored.value_or(0));
}

}  // namespace vkvet
