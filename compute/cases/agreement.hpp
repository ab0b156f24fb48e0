#pragma once

// The reference holds a driver to what a shader says. This holds a case's variants to what its first one says, since a
// variant that is fast because it computes something else must not be picked.

#include "base/os/interrupt.hpp"
#include "compute/cases/case_folder.hpp"
#include "compute/reference/judgement.hpp"
#include "compute/reference/judging/written_values.hpp"

namespace vkvet {

// What the first variant of a case writes at one size, by the reference, in as many workgroups as there is time for.
class FirstVariant {
 public:
  // `first` is that variant, and `filled` the same with its contents.
  FirstVariant(const CaseDispatch& first, ShaderCase filled, const Capabilities& capabilities, Seconds time);

  // The first value that is further from it than its own rounding and the tolerance allow. `after` is what another
  // variant left in the buffers. Nothing differs from a first variant that is undefined or cannot be judged.
  std::optional<reference::Difference> difference_in(reference::BuffersAfter after, double tolerance) const;

 private:
  struct Magnitudes {
    double sum = 0;
    double count = 0;
  };

  using Visit = std::function<void(const reference::WorkgroupId&, std::size_t buffer, const reference::WrittenValue&)>;

  void for_each_comparable(const Visit& visit) const;
  bool is_near(const reference::WrittenValue& value, std::size_t buffer, std::uint64_t bits, double tolerance) const;

  const CaseSize* size_;
  ShaderCase filled_;
  std::map<std::size_t, const NumberType*> types_;  // These two are by buffer.
  std::map<std::size_t, Magnitudes> magnitudes_;
  std::vector<reference::WorkgroupResult> workgroups_;
};

}  // namespace vkvet
