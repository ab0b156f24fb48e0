#include "db/reports/capabilities.hpp"

#include <algorithm>
#include <bit>
#include <climits>
#include <cstring>

#include "base/core/codec.hpp"
#include "base/text/text.hpp"
#include "quirks/model/fields.hpp"

namespace vkvet {
namespace {

constexpr std::size_t kValueBytes = sizeof(std::uint64_t);

// Where a device's bit is, in fact_devices.
struct BitPlace {
  explicit BitPlace(std::int64_t device_row)
      : block(device_row / CapabilityWriter::kBlockRows),
        byte(static_cast<std::size_t>(device_row % CapabilityWriter::kBlockRows / CHAR_BIT)),
        mask(static_cast<unsigned char>(1U << (device_row % CHAR_BIT))) {}

  bool is_set_in(std::string_view bits) const { return byte < bits.size() && (bits[byte] & mask) != 0; }

  std::int64_t block;
  std::size_t byte;
  unsigned char mask;
};

std::string without_trailing_zeros(const std::string& bits) { return bits.substr(0, bits.find_last_not_of('\0') + 1); }

void add_bits(std::string& bits, std::string_view more) {
  bits.resize(std::max(bits.size(), more.size()));
  std::ranges::transform(more, bits, bits.begin(), std::bit_or<>());
}

// Calls `visit` with the row of `devices` of each.
void for_set_bits(std::int64_t block, std::string_view bits, const std::function<void(std::size_t)>& visit) {
  auto first = static_cast<std::size_t>(block * CapabilityWriter::kBlockRows);
  for (const char byte : bits) {
    for (unsigned left = static_cast<unsigned char>(byte); left != 0; left &= left - 1) {
      visit(first + static_cast<std::size_t>(std::countr_zero(left)));
    }
    first += CHAR_BIT;
  }
}

bool is_stored(Connection& db, std::string_view hash) {
  return db.integer("SELECT 1 FROM reports WHERE hash = ?", {hash}).has_value();
}

std::int64_t fact_row(Connection& db, std::string_view key) {
  std::uint64_t value = 0;
  std::memcpy(&value, std::to_address(key.begin()), kValueBytes);
  const SqlValues fact{key.substr(kValueBytes, 1), key.substr(kValueBytes + 1), value};
  const auto row = db.integer("SELECT row FROM facts WHERE kind = ? AND name = ? AND value = ?", fact);
  return row ? *row : *db.integer("INSERT INTO facts VALUES (NULL, ?, ?, ?) RETURNING row", fact);
}

CoopmatShape shape_named(std::string_view name) {
  const std::vector<std::string_view> parts = split(name, '/');
  const std::vector<std::string_view> sizes = split(parts.at(0), 'x');
  const auto text = [&](std::size_t index) {
    return std::string(parts.at(index).substr(parts.at(index).find('=') + 1));
  };
  const auto number = [](std::string_view digits) {
    return static_cast<std::uint32_t>(std::stoul(std::string(digits)));
  };
  return {number(sizes.at(0)), number(sizes.at(1)), number(sizes.at(2)), text(1), text(2), text(3), text(4), text(5),
          text(6) == "1",      number(text(7))};
}

}  // namespace

std::string shape_name(const CoopmatShape& shape) {
  const auto word = [](std::string text) {
    std::ranges::replace(text, '/', '_');
    return text;
  };
  return formatted("{}x{}x{}/a={}/b={}/c={}/result={}/scope={}/saturating={:d}/invocations={}", shape.m, shape.n,
                   shape.k, word(shape.a), word(shape.b), word(shape.c), word(shape.result), word(shape.scope),
                   shape.saturating, shape.invocations);
}

bool CapabilityWriter::add_report(const Device& device, const Capabilities& capabilities, std::string_view source) {
  const std::string hash = content_hash(concat(source, encode(device), encode(capabilities)));
  if (is_stored(*db_, hash)) {
    return false;
  }
  add(hash, reported_device_row(*db_, device), capabilities, source);
  return true;
}

void CapabilityWriter::add(std::string_view hash, std::int64_t device_row, const Capabilities& capabilities,
                           std::string_view source) {
  db_->execute("INSERT INTO reports VALUES (?, ?)", {hash, device_row});
  const BitPlace place(device_row);
  std::string key;
  const auto mark = [&](FactKind kind, std::string_view name, std::uint64_t value) {
    key.resize(kValueBytes);
    std::memcpy(key.data(), &value, kValueBytes);
    key.append(1, static_cast<char>(kind)).append(name);
    pending_[key][place.block].at(place.byte) |= place.mask;
  };
  mark(FactKind::kSource, source, 1);
  for (const std::string& name : capabilities.extensions) {
    mark(FactKind::kExtension, name, 1);
  }
  for (const auto& [name, supported] : capabilities.features) {
    mark(FactKind::kFeature, name, supported ? 1 : 0);
  }
  for (const auto& [name, value] : capabilities.limits) {
    mark(FactKind::kLimit, name, value);
  }
  for (const CoopmatShape& shape : capabilities.coopmat_shapes) {
    mark(FactKind::kShape, shape_name(shape), 1);
  }
}

void CapabilityWriter::merge_block(std::int64_t fact, std::int64_t block, Bits bits) {
  std::string stored;
  if (Query row = db_->query("SELECT bits FROM fact_devices WHERE fact = ? AND block = ?", {fact, block}); row.next()) {
    stored = row.blob(0);
  }
  std::string merged = stored;
  add_bits(merged, std::string(bits.begin(), bits.end()));
  merged = without_trailing_zeros(merged);
  if (merged != stored) {
    db_->execute("INSERT OR REPLACE INTO fact_devices VALUES (?, ?, ?)", {fact, block, Blob{merged}});
  }
}

void CapabilityWriter::flush() {
  for (const auto& [key, blocks] : pending_) {
    const std::int64_t fact = fact_row(*db_, key);
    for (const auto& [block, bits] : blocks) {
      merge_block(fact, block, bits);
    }
  }
  pending_.clear();
}

void forget_capabilities(Connection& db, std::int64_t device_row) {
  const BitPlace place(device_row);
  std::map<std::int64_t, std::string> remaining;
  for (Query row = db.query("SELECT fact, bits FROM fact_devices WHERE block = ?", {place.block}); row.next();) {
    if (std::string bits = row.text(1); place.is_set_in(bits)) {
      bits[place.byte] = static_cast<char>(bits[place.byte] ^ place.mask);
      remaining[row.integer(0)] = without_trailing_zeros(bits);
    }
  }
  for (const auto& [fact, bits] : remaining) {
    db.execute("UPDATE fact_devices SET bits = ? WHERE fact = ? AND block = ?", {Blob{bits}, fact, place.block});
  }
  db.execute("DELETE FROM fact_devices WHERE length(bits) = 0");
  db.execute("DELETE FROM facts WHERE row NOT IN (SELECT fact FROM fact_devices)");
  db.execute("DELETE FROM reports WHERE device = ?", {device_row});
}

void store_probed_capabilities(Connection& db, std::int64_t device_row, const Capabilities& capabilities) {
  const std::string hash = content_hash(concat(std::to_string(device_row), encode(capabilities)));
  if (!is_stored(db, hash)) {
    CapabilityWriter writer(db);
    writer.add(hash, device_row, capabilities, kProbeSource);
    writer.flush();
  }
}

StoredCapabilities load_capabilities(Connection& db, std::int64_t device_row) {
  StoredCapabilities stored;
  Capabilities& capabilities = stored.capabilities;
  const BitPlace place(device_row);
  for (Query row =
           db.query("SELECT bits, kind, name, value FROM facts CROSS JOIN fact_devices ON fact = row AND block = ?",
                    {place.block});
       row.next();) {
    if (!place.is_set_in(row.blob(0))) {
      continue;
    }
    const std::string name = row.text(2);
    const auto value = static_cast<std::uint64_t>(row.integer(3));
    switch (static_cast<FactKind>(row.text(1).front())) {
      case FactKind::kExtension:
        capabilities.extensions.insert(name);
        break;
      case FactKind::kFeature:
        capabilities.features[name] |= value != 0;
        break;
      case FactKind::kLimit:
        capabilities.limits[name] = std::max(capabilities.limits[name], value);
        break;
      case FactKind::kShape:
        capabilities.coopmat_shapes.push_back(shape_named(name));
        break;
      case FactKind::kSource:
        stored.sources.push_back(name);
    }
  }
  std::ranges::sort(capabilities.coopmat_shapes);
  std::ranges::sort(stored.sources);
  return stored;
}

void for_devices_with(Connection& db, std::int64_t fact, const std::function<void(std::size_t)>& visit) {
  for (Query row = db.query("SELECT block, bits FROM fact_devices WHERE fact = ?", {fact}); row.next();) {
    for_set_bits(row.integer(0), row.blob(1), visit);
  }
}

std::vector<bool> devices_with_any(Connection& db, FactKind kind, std::size_t rows) {
  std::map<std::int64_t, std::string> blocks;
  for (Query row = db.query("SELECT block, bits FROM facts CROSS JOIN fact_devices ON fact = row WHERE kind = ?",
                            {std::string(1, static_cast<char>(kind))});
       row.next();) {
    add_bits(blocks[row.integer(0)], row.blob(1));
  }
  std::vector<bool> has_any(rows);
  for (const auto& [block, bits] : blocks) {
    for_set_bits(block, bits, [&](std::size_t row) { has_any.at(row) = true; });
  }
  return has_any;
}

}  // namespace vkvet
