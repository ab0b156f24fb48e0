#pragma once

// The bound of a long sum in f16 admits almost any number, so it cannot show that a tile was never computed. The rest
// of the dispatch can. Rounding does not land many values exactly on zero, or on the bytes that were there before,
// while it leaves most others, with bounds as wide, near the reference's.

#include <map>

#include "compute/reference/judgement.hpp"

namespace vkvet::reference {

class LostValues {
 public:
  // A float that lies inside its bound.
  struct Sighting {
    double width = 0;  // Its bound over its size.
    bool agrees = false;
    bool is_far = false;
    bool is_zero = false;
    bool is_unchanged = false;
    bool was_read = false;  // Its workgroup read the old value, so a sum may have stalled there.
  };

  struct Loss {
    std::uint64_t values = 0;
    std::optional<Difference> example;
  };

  // `describe` gives the value's Difference.
  void note(const Sighting& value, const auto& describe) {
    if (Loss* loss = count(value); loss != nullptr && !loss->example) {
      loss->example = describe();
    }
  }

  // Empty unless the dispatch shows that values were lost.
  std::optional<Loss> conclude() const;

 private:
  // The values whose widths lie between two neighbouring powers of two.
  struct Band {
    std::uint64_t values = 0;
    std::uint64_t witnesses = 0;
    Loss suspected;
  };

  // Returns the loss to which it added the value, or null.
  Loss* count(const Sighting& value);

  std::map<int, Band, std::greater<>> bands_;  // By that power, the widest first.
  std::uint64_t far_values_ = 0;
};

}  // namespace vkvet::reference
