#pragma once

// What a kernel's folder provides. See docs/architecture.md for how to add one.

#include <algorithm>
#include <functional>
#include <map>
#include <memory>

#include "compute/kernels/catalog.hpp"
#include "compute/kernels/common/parameters.hpp"
#include "compute/kernels/common/plan.hpp"
#include "quirks/model/result.hpp"

namespace vkvet {

// No tensor of a case may have more. Plans grow with their tensors, and no device holds this many.
inline constexpr std::uint64_t kMostElements = std::uint64_t{1} << 36;

struct Tensor {
  std::uint64_t elements = 0;
  std::uint32_t element_bytes = 4;
  std::uint64_t grain = 1;  // The output is sliced and checked in multiples of this many elements.

  std::uint64_t bytes() const { return elements * element_bytes; }
};

// Which values the inputs hold. They are a function of this and the index alone.
struct Data {
  enum class Kind {
    kReal,    // Dense and real-valued. Every variant is timed on these.
    kExact,   // Small integers, whose sums are exact in f32.
    kSparse,  // The same with enough zeros to be exact in f16.
  };

  std::uint32_t seed = 0;
  Kind kind = Kind::kReal;

  auto operator<=>(const Data&) const = default;
};

// A size that only some of a variant's tunings have.
inline std::uint32_t size_or(const Tuning& tuning, const std::string& name, std::uint32_t fallback) {
  const auto found = tuning.find(name);
  return found != tuning.end() ? found->second : fallback;
}

class Instruments;

struct Variant {
  std::string name;
  std::vector<std::string> features;  // From kFeatures, and parts of those. The problem's own are added.
  std::function<Plan(const Tuning&)> plan;
  std::vector<Tuning> tunings{{}};  // The likeliest to be fastest first. Those that exceed a limit are left out.
  Data::Kind checked_on = Data::Kind::kReal;  // If not kReal, only a sample of the timed output is inspected.
  bool reduced_precision = false;
  std::string unsupported;  // Why the device cannot run it, where `features` and the limits do not tell.
  std::function<void(Instruments&, Result&)> survey;  // After a pass, adds findings and traits. May be empty.
  std::string decides;  // The part of a feature that it is the small kernel of, in place of the problem's feature.
  std::function<bool(const Tuning&)> fits;  // Whether its plan keeps within the device's limits. Case sets it.
};

// Judges one output. Threads inspect different runs of it at once.
class Check {
 public:
  virtual ~Check() = default;

  // The first bad element of a run that starts at element `first`.
  virtual std::optional<Mismatch> inspect(std::uint64_t first, std::span<const std::byte> elements) = 0;

  // Whether an element costs so much that even a small output should be shared among the threads.
  virtual bool is_costly() const { return false; }

  // Adds what the inspection saw besides: the error, traits, findings.
  virtual void annotate(Result& /*result*/) const {}
};

// A case: its tensors, the host's side of it, and the ways to compute it.
class Problem {
 public:
  virtual ~Problem() = default;

  // Writes a run of an input that starts at element `first`. Called from several threads at once.
  virtual void generate(std::size_t input, Data data, std::uint64_t first, std::span<std::byte> elements) const = 0;

  // The check, like the variants' plans, may refer to this problem.
  virtual std::unique_ptr<Check> check(Data data, const Variant& variant) const = 0;

  // The first is "portable". Plans may refer to the capabilities too.
  virtual std::vector<Variant> variants(const Capabilities& capabilities) const = 0;

  Slice input_slice(std::size_t input, std::uint64_t first, std::uint64_t count) const {
    return {Slice::Of::kInput, input, first, count, inputs.at(input).element_bytes};
  }
  Slice output_slice(std::uint64_t first, std::uint64_t count) const {
    return {Slice::Of::kOutput, 0, first, count, output.element_bytes};
  }
  Slice whole_input(std::size_t input) const { return input_slice(input, 0, inputs.at(input).elements); }
  Slice whole_output() const { return output_slice(0, output.elements); }

  std::string family;
  std::vector<Tensor> inputs;
  Tensor output;
  std::uint64_t columns = 1;          // See Size.
  std::optional<Shape> pick_shape;    // Set by kernels that a runtime picks for. See vkvet.h.
  std::uint64_t bare_bytes = 0;       // A buffer besides the tensors that counts toward its Size.
  std::uint64_t operations = 0;       // Multiplications and additions, where they rather than bytes set the time.
  std::vector<std::string> features;  // What its types need.
  std::string decides;                // See Result.
};

// Draws the parameters of swept cases. The same on every platform, which the standard distributions are not.
class Dice {
 public:
  explicit Dice(std::uint32_t seed) : state_(seed) {}

  std::uint64_t between(std::uint64_t least, std::uint64_t most);

  template <class T>
  T one_of(std::initializer_list<T> choices) {
    return choices.begin()[between(0, choices.size() - 1)];
  }

 private:
  std::uint32_t state_;
};

struct Kernel {
  std::string name;
  std::function<std::unique_ptr<Problem>(Parameters&)> parse;
  // Cases, without the kernel's name: "type=f32/a=4096/b=4096".
  std::vector<std::string> quick;
  std::vector<std::string> standard;
  std::function<std::string(Dice&)> draw;  // A small case of awkward shape. May be empty.
  std::function<std::vector<CalibrationGrid>(bool software_device)> calibration;  // May be empty.
};

const std::vector<Kernel>& all_kernels();

}  // namespace vkvet
