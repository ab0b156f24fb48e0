#pragma once

// Which variants are worth tuning on which of a family's calibration cases.

#include <span>

#include "quirks/model/result.hpp"

namespace vkvet {

// The variants of one case, each timed with its likeliest tunings.
struct Race {
  struct Finisher {
    std::string variant;
    bool reduced_precision = false;
    double microseconds = 0;
  };

  std::vector<Finisher> finishers;  // In the order in which the kernel lists them.
};

// Twins are variants of one precision whose names differ only in parts of features, as "coopmat_sg32" and
// "coopmat_f16acc_16x8x16" do. They run the same shader, so one can stand for all: the one that took least time on
// the cases of their kernel among `results`, or else the first.
std::vector<Result> without_slower_twins(std::span<const Result> variants, std::span<const Result> results);

// Whether the variant took twice as long as a rival that is at least as precise, on every case of its kernel
// that has about as many columns. There must be such a case among the results.
bool has_clearly_lost(const Result& planned, std::span<const Result> results);

// The names of the contenders in each race. They come from the fewest variants that between them are near the front of
// every race, with and without reduced precision, since each variant costs a compilation of its tunings and a check at
// the largest sizes.
std::vector<std::vector<std::string>> choose_contenders(std::span<const Race> races);

}  // namespace vkvet
