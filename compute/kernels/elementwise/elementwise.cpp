#include "compute/kernels/elementwise/elementwise.hpp"

#include <cmath>

#include "compute/kernels/common/host.hpp"

namespace vkvet {
namespace {

using Operation = Elementwise::Operation;

// Vulkan lets a sum or product round either way, and a quotient be 2.5 ULP off.
template <class T, Operation kOperation>
class ElementwiseCheck : public Check {
 public:
  ElementwiseCheck(const Elementwise& problem, Data data)
      : a_(problem.a), b_(problem.b), a_key_(stream_key(data.seed, 0)), b_key_(stream_key(data.seed, 1)) {}

  std::optional<Mismatch> inspect(std::uint64_t first, std::span<const std::byte> elements) override {
    const auto actual = elements_of<T>(elements);
    std::optional<Mismatch> found;
    // Along a row of b, or of a where b's is one element, the partner's index is linear.
    const std::uint32_t b_step = b_[0] > 1 ? 1 : 0;
    for_each_row(first, actual.size(), b_step == 1 ? b_[0] : a_[0], [&](auto, auto, auto done, auto length) {
      const auto exact = [a = a_key_ + static_cast<std::uint32_t>(first + done), b = b_key_ + index_in_b(first + done),
                          b_step](std::uint32_t i) {
        return apply(real_value<T>(mix(a + i)), real_value<T>(mix(b + i * b_step)));
      };
      const T* row = &actual[done];
      const auto wrong = first_wrong(length, [=](std::uint32_t i) { return is_allowed(exact(i), widen(row[i])); });
      if (wrong && !found) {
        found = wrong_value(first + done + *wrong, exact(*wrong), widen(row[*wrong]));
      }
    });
    return found;
  }

 private:
  static double apply(double x, double y) {
    if constexpr (kOperation == Operation::kAdd) {
      return x + y;
    }
    return kOperation == Operation::kMul ? x * y : x / y;
  }

  static bool is_allowed(double exact, float actual) {
    return kOperation == Operation::kDiv ? std::abs(actual - exact) <= 2.5 * ulp_at<T>(exact)
                                         : is_rounding_of<T>(exact, actual);
  }

  std::uint32_t index_in_b(std::uint64_t index_in_a) const {
    std::uint64_t index = 0;
    std::uint64_t stride = 1;
    for (std::size_t axis = 0; axis < a_.size(); ++axis) {
      index += index_in_a % a_[axis] % b_[axis] * stride;
      index_in_a /= a_[axis];
      stride *= b_[axis];
    }
    return static_cast<std::uint32_t>(index);
  }

  Parameters::Numbers a_;
  Parameters::Numbers b_;
  std::uint32_t a_key_;
  std::uint32_t b_key_;
};

std::string draw(Dice& dice) {
  std::vector<std::string> a;
  std::vector<std::string> b;
  for (const std::uint64_t most : {dice.one_of({3, 40, 300}), 9, 5, 3}) {
    const std::uint64_t extent = dice.between(1, most) * dice.one_of({1, 1, 2, 8});
    a.push_back(std::to_string(extent * dice.one_of({1, 1, 1, 3})));
    b.push_back(std::to_string(dice.one_of<std::uint64_t>({extent, extent, 1})));
  }
  const bool same_shape = dice.between(0, 3) == 0;
  return formatted("type={}/a={}/b={}", dice.one_of({"f16", "f32"}), join(a, "x"), join(same_shape ? a : b, "x"));
}

// A token and a prompt, with b whole and with b as one row.
std::vector<CalibrationGrid> grids(bool software_device) {
  using Priority = CalibrationGrid::Priority;
  std::vector<CalibrationGrid> all;
  for (const std::string_view type : {"f32", "f16"}) {
    for (const bool broadcasts : {false, true}) {
      const auto case_of = [&](std::uint64_t width, std::uint64_t tokens) {
        return formatted("type={0}/a={1}x{2}/b={1}x{3}", type, width, tokens, broadcasts ? 1 : tokens);
      };
      CalibrationGrid grid{.cases = {case_of(4096, 2), case_of(4096, 512)},
                           .largest = {case_of(20480, 2048)},
                           .priority = type == "f32" && !broadcasts ? Priority::kLeading : Priority::kCommon};
      if (software_device) {
        grid = {.cases = {case_of(1024, 128)}, .priority = grid.priority};
      }
      all.push_back(std::move(grid));
    }
  }
  return all;
}

Kernel kernel(std::string name, Operation operation, std::vector<std::string> standard) {
  standard.insert(standard.end(), {"type=f32/a=1021x33x5/b=1021x33x5", "type=f16/a=320x64x7x2/b=1x64x1x2"});
  return {.name = std::move(name),
          .parse = [operation](Parameters& parameters) { return std::make_unique<Elementwise>(operation, parameters); },
          .quick = {"type=f32/a=66x10x9x4/b=33x1x3x2", "type=f16/a=1021x33/b=1021x33"},
          .standard = std::move(standard),
          .draw = draw,
          .calibration = grids};
}

}  // namespace

Elementwise::Elementwise(Operation which, Parameters& parameters)
    : operation(which),
      type(parameters.word("type", {"f16", "f32"})),
      a(parameters.shape("a", 1, 4)),
      b(parameters.shape("b", 1, 4)) {
  for (std::size_t axis = 0; axis < a.size(); ++axis) {
    if (a[axis] % b[axis] != 0) {
      parameters.refuse(formatted("b cannot repeat to fill a: {} does not divide {}", b[axis], a[axis]));
    }
  }
  constexpr std::uint64_t kMostIndices = std::uint64_t{1} << 31;
  output = {parameters.product("the elements of a", a, kMostIndices), bytes_of(type)};
  inputs = {output, {parameters.product("the elements of b", b, kMostIndices), bytes_of(type)}};
  family = formatted("{}/type={}{}", parameters.kernel(), type, same_shape() ? "" : "/broadcast");
  pick_shape = {.m = output.elements};
  if (type == "f16") {
    features = {"storage16"};
  }
}

void Elementwise::generate(std::size_t input, Data data, std::uint64_t first, std::span<std::byte> elements) const {
  fill_real(type, stream_key(data.seed, input), first, elements);
}

std::unique_ptr<Check> Elementwise::check(Data data, const Variant& /*variant*/) const {
  return with_type(type, [&]<class T>(T) -> std::unique_ptr<Check> {
    if (operation == Operation::kAdd) {
      return std::make_unique<ElementwiseCheck<T, Operation::kAdd>>(*this, data);
    }
    if (operation == Operation::kMul) {
      return std::make_unique<ElementwiseCheck<T, Operation::kMul>>(*this, data);
    }
    return std::make_unique<ElementwiseCheck<T, Operation::kDiv>>(*this, data);
  });
}

std::vector<Kernel> elementwise_kernels() {
  return {kernel("add", Operation::kAdd,
                 {"type=f32/a=4096x1/b=4096x1", "type=f32/a=4096x512/b=4096x1", "type=f32/a=512x3072/b=512x3072",
                  "type=f32/a=3072x128/b=3072x128", "type=f32/a=3072x128/b=3072x1", "type=f32/a=8192x128/b=8192x128",
                  "type=f32/a=8192x8192/b=8192x8192", "type=f16/a=8192x8192/b=8192x8192"}),
          kernel("mul", Operation::kMul, {"type=f32/a=8192x8192/b=8192x1"}), kernel("div", Operation::kDiv, {})};
}

}  // namespace vkvet
