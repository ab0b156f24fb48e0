#pragma once

#include <array>
#include <filesystem>
#include <string>

#include "tests/support/synthetic.hpp"

namespace vkvet {

// A made-up fleet. Its runs are numbered in the order of time: every GPU in turn, and a new driver every ten rounds.
// On one GPU in five, every other driver breaks a variant.
class Fleet {
 public:
  Fleet(std::uint32_t gpus, std::size_t results_per_run);

  // The run without its results.
  Run head(std::uint32_t serial) const;

  // What its runner would upload. Made by pasting text, so that the server has the processors to itself.
  std::string document(std::uint32_t serial) const;

  std::size_t results_per_run() const { return results_per_run_; }

 private:
  SyntheticRun recipe(std::uint32_t serial) const;

  std::uint32_t gpus_;
  std::size_t results_per_run_;
  std::string capabilities_;
  std::array<std::string, 2> results_;  // Healthy, and broken.
};

// Stores made-up capability reports, each of another device or driver.
void store_reports(const std::filesystem::path& folder, std::uint32_t count);

}  // namespace vkvet
