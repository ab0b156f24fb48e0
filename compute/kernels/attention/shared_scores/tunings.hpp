#pragma once

// The tunings of cooperative attention that run shared_scores/coopmat.comp. They have "shared_scores", and "bands", the
// matrices that a subgroup's rows fill.

#include "compute/kernels/attention/tiles.hpp"

namespace vkvet {

// On a small register file they replace the variant's tunings. With two wave sizes they come last, for the large heads
// at which the others spill. Elsewhere the variant stays as it is.
void add_shared_score_tunings(Variant& variant, const Attention& problem, const Capabilities& capabilities,
                              const CoopmatShape& shape, const SubgroupChoice& subgroup);

}  // namespace vkvet
