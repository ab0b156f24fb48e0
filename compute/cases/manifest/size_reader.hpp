#pragma once

// The fields of a manifest that say at which sizes it runs, and what a pick calls those.

#include "compute/cases/manifest/manifest_field.hpp"
#include "quirks/model/shape.hpp"

namespace vkvet {

// One size without parameters if the field is absent.
std::vector<SizeParameters> read_sizes(const ManifestField& sizes);

// Its part of an id: "/k=64/m=1024".
std::string describe_size(const SizeParameters& parameters);

// A positive number, and 1 if the field is absent.
std::uint64_t read_count(const ManifestField& count, const SizeParameters& parameters);

std::optional<Shape> read_shape(const ManifestField& shape, const SizeParameters& parameters);

}  // namespace vkvet
