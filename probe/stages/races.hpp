#pragma once

// Finds out which variants are worth tuning on a calibration grid, by racing them on as few cases as will tell.

#include <set>

#include "compute/kernels/catalog.hpp"
#include "probe/planning/contenders.hpp"
#include "probe/supervision/device_probe.hpp"

namespace vkvet {

// It runs nothing itself: the caller times what enter() returns, and then asks for the contenders.
class Races {
 public:
  // The results that the probe has by now are taken to be the suite's.
  Races(const DeviceProbe& probe, const Policy& policy) : probe_(&probe), policy_(&policy) {}

  // Nothing is gained by timing a variant that will not be picked.
  bool is_ruled_out(const Result& planned) const;

  // The results to time. Families of one kernel that offer the same variants on a shape, as the block types do, share
  // one race on it, and so may need none.
  std::vector<Result> enter(const CalibrationGrid& grid);

  // The results to tune.
  std::vector<Result> contenders(const CalibrationGrid& grid);

  // The results on the grid's largest cases that the contenders need. A pick is "allow" only up to its variant's
  // largest pass.
  std::vector<Result> covering_results(const CalibrationGrid& grid, std::span<const Result> contenders);

  // Once the contenders are tuned: whether the family proved unlike the one whose races it shared. It then shares no
  // more, and should enter again.
  bool part_from_sibling(const CalibrationGrid& grid);

 private:
  // The variants that may run on one case.
  using Entrants = std::vector<Result>;

  struct RaceKey {
    std::string scope;  // The kernel, or for a family that shares no race the family.
    std::optional<Shape> shape;
    std::vector<std::pair<std::string, bool>> variants;  // Each with whether its precision is reduced.

    auto operator<=>(const RaceKey&) const = default;
  };

  struct Heat {
    Entrants starters;
    std::optional<Race> race;  // The times before any was tuned. Empty until they are read.
  };

  // One variant's name in all families of a kernel, at one precision.
  using Kind = std::tuple<std::string, std::string, bool>;

  static Kind kind_of(const Result& planned);
  RaceKey key_of(const Entrants& entrants) const;
  const Entrants& entrants_of(const std::string& case_id);
  bool is_outranked(const Result& planned) const;
  const Race& race_of(Heat& heat);
  std::optional<double> least_us(const std::string& case_id) const;

  const DeviceProbe* probe_;
  const Policy* policy_;
  std::size_t suite_results_ = probe_->results().size();
  std::map<std::string, Entrants> entrants_;  // By case.
  std::map<RaceKey, Heat> heats_;
  std::map<std::string, Heat*> heat_of_;  // By case, for those that have entrants.
  std::set<std::string> racing_alone_;    // Families.
  std::set<Kind> raced_;
  std::set<Kind> contended_;
};

}  // namespace vkvet
