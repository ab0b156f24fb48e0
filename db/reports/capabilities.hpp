#pragma once

// What devices advertise, as imported or as seen by a probe. Nothing here is evidence that it works.
//
// The reports of one driver build add up, in any order: it has every extension and feature that one of them has, and
// the largest value of each limit. Memory types belong to one machine and are not kept.

#include <array>
#include <unordered_map>

#include "db/runs/devices.hpp"
#include "quirks/model/capabilities.hpp"

namespace vkvet {

// Gathers the reports of one transaction. Nothing is complete until flush().
class CapabilityWriter {
 public:
  static constexpr std::int64_t kBlockRows = 1024;

  explicit CapabilityWriter(Connection& db) : db_(&db) {}

  // `source` is the report's format. False if the same report was stored before.
  bool add_report(const Device& device, const Capabilities& capabilities, std::string_view source);

  // The same for a known row of `devices`. `hash` names the report.
  void add(std::string_view hash, std::int64_t device_row, const Capabilities& capabilities, std::string_view source);

  void flush();

 private:
  using Bits = std::array<unsigned char, kBlockRows / 8>;

  void merge_block(std::int64_t fact, std::int64_t block, Bits bits);

  Connection* db_;
  std::unordered_map<std::string, std::map<std::int64_t, Bits>> pending_;  // By a fact's value, kind and name.
};

inline constexpr std::string_view kProbeSource = "probe";

// Removes all that is kept of the device's capabilities and reports.
void forget_capabilities(Connection& db, std::int64_t device_row);

// Keeps what a probe saw. After a build's first run this is one look-up.
void store_probed_capabilities(Connection& db, std::int64_t device_row, const Capabilities& capabilities);

struct StoredCapabilities {
  Capabilities capabilities;
  std::vector<std::string> sources;  // "probe", or the formats of the reports.
};

StoredCapabilities load_capabilities(Connection& db, std::int64_t device_row);

// The values of facts.kind.
enum class FactKind : char { kExtension = 'e', kFeature = 'f', kLimit = 'l', kShape = 'm', kSource = 's' };

// "16x16x16/a=f16/b=f16/c=f32/result=f32/scope=subgroup/saturating=0/invocations=0".
std::string shape_name(const CoopmatShape& shape);

// Calls `visit` with each row of `devices` that has the fact.
void for_devices_with(Connection& db, std::int64_t fact, const std::function<void(std::size_t)>& visit);

// For each of the first `rows` rows of `devices`, whether it has some fact of this kind.
std::vector<bool> devices_with_any(Connection& db, FactKind kind, std::size_t rows);

}  // namespace vkvet
