#pragma once

#include <cstdlib>
#include <memory>

#include "compute/kernels/common/kernel.hpp"
#include "compute/reference/execution.hpp"

namespace vkvet::reference {

// The buffers of one of our plans in the host's memory, laid out as the worker lays them out on a device.
class PlanMemory {
 public:
  // What the plan needs filled. Large outputs cost nothing until poison() or a write touches them.
  static std::uint64_t input_bytes(const Plan& plan);
  static std::uint64_t all_bytes(const Plan& plan);

  // Generates the inputs. The problem and the plan must outlive this.
  PlanMemory(const Problem& problem, const Plan& plan, Data data);

  // Fills the outputs and the scratch buffers, as before a run on a device.
  void poison();

  // It refers to this memory.
  Dispatch describe(const vkvet::Dispatch& dispatch) const;

  void apply(const Execution& execution);
  void apply(const Transfer& transfer);

  // The first element of the output that the check refuses, or the first stray write beside it.
  std::optional<Mismatch> inspect(Check& check) const;

  struct Place {
    std::size_t buffer = 0;
    std::uint64_t offset = 0;
  };

  // Of an element of the output. One just outside it is in a guard.
  Place place_of_output(std::int64_t element) const;

 private:
  struct Free {
    void operator()(std::byte* bytes) const { std::free(bytes); }
  };

  std::span<std::byte> whole(std::size_t slice) const;
  std::uint64_t start_of_elements(std::size_t slice) const;

  const Plan* plan_;
  std::vector<std::unique_ptr<std::byte, Free>> buffers_;
};

// The shader of one of our programs. Each is validated once.
const Shader& shader_of(const vkvet::Program& program);

}  // namespace vkvet::reference
