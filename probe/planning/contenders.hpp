#pragma once

// Which variants are worth tuning on which of a family's calibration cases.

#include <span>

#include "quirks/model/result.hpp"

namespace vkvet {

// The variants of one case, each timed with its default tuning.
struct Race {
  struct Finisher {
    std::string variant;
    bool reduced_precision = false;
    double microseconds = 0;
  };

  std::vector<Finisher> finishers;  // In the order in which the kernel lists them.
};

// Whether the variant took several times as long as a rival that is at least as precise, on every case of its kernel
// that has about as many columns. There must be such a case among the results.
bool has_clearly_lost(const Result& planned, std::span<const Result> results);

// The names of the contenders in each race. They come from the fewest variants that between them are near the front of
// every race, with and without reduced precision, since each variant costs a compilation of its tunings and a check at
// the largest sizes.
std::vector<std::vector<std::string>> choose_contenders(std::span<const Race> races);

}  // namespace vkvet
