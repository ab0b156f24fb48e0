#pragma once

// What must be tuned before policy may call a feature slow. Otherwise a poor default of ours would be the driver's
// fault.

#include <set>
#include <span>

#include "quirks/model/result.hpp"

namespace vkvet {

// The features that lose to going without on every large case that was timed both ways.
std::set<std::string> losing_features(std::span<const Result> results);

// The results that use the feature, as indices, on each family's largest contest among these cases. The fastest of a
// case comes first.
std::vector<std::size_t> results_to_defend(const std::string& feature, std::span<const Result> results,
                                           const std::set<std::string>& cases);

}  // namespace vkvet
