#include "compute/reference/judging/lost_values.hpp"

#include <cmath>

namespace vkvet::reference {
namespace {

// A bound that is narrower than this admits no garbage, and says nothing of one that does.
constexpr double kLeastWidth = 1.0 / 2;
constexpr std::uint64_t kLeastWitnesses = 64;
// One value in some thousands has given bits by chance. So the lost ones must be several, and a good share of the far.
constexpr std::uint64_t kLeastLost = 8;
constexpr std::uint64_t kMostFarForEachLost = 4;

}  // namespace

LostValues::Loss* LostValues::count(const Sighting& value) {
  if (value.width < kLeastWidth) {
    return nullptr;
  }
  Band& band = bands_[std::ilogb(value.width)];
  ++band.values;
  // A dispatch that is repeated finds its own results in the buffer, legal garbage too. It then has no witnesses.
  band.witnesses += value.agrees && !value.is_unchanged && !value.is_zero ? 1 : 0;
  far_values_ += value.is_far ? 1 : 0;
  if (!value.is_far || !(value.is_unchanged ? !value.was_read : value.is_zero)) {
    return nullptr;
  }
  ++band.suspected.values;
  return &band.suspected;
}

// Flushed denormals and cancellation give true zeros. But they widen the bound, and spoil all values with one as wide.
std::optional<LostValues::Loss> LostValues::conclude() const {
  Loss loss;
  std::uint64_t values = 0;
  std::uint64_t witnesses = 0;
  for (const auto& [power, band] : bands_) {
    values += band.values;
    witnesses += band.witnesses;
    if (witnesses >= kLeastWitnesses && 2 * witnesses >= values) {
      loss.values += band.suspected.values;
      loss.example = loss.example ? loss.example : band.suspected.example;
    }
  }
  const bool is_shown = loss.values >= kLeastLost && loss.values * kMostFarForEachLost >= far_values_;
  return is_shown ? std::optional(loss) : std::nullopt;
}

}  // namespace vkvet::reference
