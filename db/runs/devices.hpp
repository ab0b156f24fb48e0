#pragma once

#include <functional>

#include "db/store/sql.hpp"
#include "quirks/model/device.hpp"

namespace vkvet {

// A row of `devices`.
struct StoredDevice {
  std::int64_t row = 0;
  std::string key;  // build_key(), where the device has ids. It changes when a fuller report completes the row.
  Device device;
  Setup setup;
};

// Without ids a device has no policy of its own, since nothing tells it from another GPU.
inline bool has_ids(const Device& device) { return device.vendor_id && device.device_id; }

// The row for a device that a capability report describes, added if it is new. Formats leave out different parts of
// an identity, so the report joins the one row that contradicts nothing it says, if there is exactly one.
std::int64_t reported_device_row(Connection& db, const Device& device);

// The row for a device that a run measured. Runs share a row only if their builds and set-ups are the same.
std::int64_t measured_device_row(Connection& db, const Device& device, const Setup& setup);

// Replaces what the row says of its device, whose key must stay the same.
void rewrite_device(Connection& db, std::int64_t row, const Device& device, const Setup& setup);

StoredDevice load_device(Connection& db, std::int64_t row);

void for_each_device(Connection& db, const std::function<void(const StoredDevice&)>& visit);

// By key. Throws NotFound.
StoredDevice find_device(Connection& db, std::string_view key);

}  // namespace vkvet
