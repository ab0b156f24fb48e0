#pragma once

// A case's inputs as plain vectors, and its check on an output that a test computed.

#include <vector>

#include "compute/kernels/common/case.hpp"
#include "compute/kernels/common/values.hpp"

namespace vkvet {

inline constexpr Data kReal{.seed = 5};
inline constexpr Data kExact{.seed = 5, .kind = Data::Kind::kExact};

// Of an f32 or f16 input.
inline std::vector<float> input_of(const Case& parsed, std::size_t input, Data data, std::uint64_t first,
                                   std::uint64_t count) {
  return with_type(parsed.problem().inputs[input].element_bytes == 2 ? "f16" : "f32", [&]<class T>(T) {
    std::vector<T> stored(count);
    parsed.problem().generate(input, data, first, std::as_writable_bytes(std::span(stored)));
    std::vector<float> values(count);
    std::ranges::transform(stored, values.begin(), [](T value) { return widen(value); });
    return values;
  });
}

inline std::vector<float> input_of(const Case& parsed, std::size_t input, Data data) {
  return input_of(parsed, input, data, 0, parsed.problem().inputs[input].elements);
}

// The index that the check refuses, or -1.
template <class T>
std::int64_t refused(const Case& parsed, Data data, const std::vector<T>& output, std::uint64_t first = 0,
                     const Variant& variant = {}) {
  const auto mismatch = parsed.problem().check(data, variant)->inspect(first, std::as_bytes(std::span(output)));
  return mismatch ? mismatch->index : -1;
}

}  // namespace vkvet
