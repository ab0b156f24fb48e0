#pragma once

#include "bench/kernels/ggml.hpp"
#include "bench/kernels/ours.hpp"
#include "workflows/picking/library_picker.hpp"

namespace vkvet {

// Measures one device's figures, case by case.
class Benchmark {
 public:
  // Starts by measuring the device's ceilings. `ggml` is the peer's folder, or empty for none.
  Benchmark(const LocalDevice& device, Ours& ours, const std::filesystem::path& ggml);

  // Times what the library picks for each case, beside the best that a search finds and beside ggml.
  void compare_picks(const std::vector<std::string>& cases, const LibraryPicker& picker);

  // Times how soon each side has checked one of case_lists().
  void compare_verdicts(const std::string& list);

  Figures figures() const;

 private:
  double fastest_us(const std::string& case_id);
  double floor_us(const std::string& case_id) const;
  CaseFigures measure(const std::string& case_id, const LibraryPicker& picker);

  LocalDevice device_;
  Ours* ours_;
  std::optional<Ggml> ggml_;
  Figures figures_;
};

}  // namespace vkvet
