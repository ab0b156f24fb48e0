#include "compute/kernels/matmul/matmul.hpp"

#include "compute/kernels/host.hpp"

namespace vkvet {
namespace {

// Exact inputs are 1 or 2 in magnitude, so no product exceeds 4. Sums are exact up to 2^24 in f32 and 2^11 in f16.
constexpr std::uint64_t kMostTermsInF32 = 1 << 22;
constexpr std::uint64_t kMostTermsInF16 = 1 << 9;

// Writes a run within one row of an operand of type T, as elements of type Out.
template <class T, class Out>
void fill_run(const Matmul& problem, std::size_t input, Data data, std::uint64_t row, std::uint32_t first,
              std::span<Out> run) {
  const std::uint32_t start = stream_key(data.seed, input, row) + first;
  if (data.kind == Data::Kind::kReal) {
    fill(run, [=](std::uint32_t i) { return real_value<T>(mix(start + i)); });
    return;
  }
  // A sparse row of a keeps one element in every `period`, at a phase of its own.
  const bool sparse = data.kind == Data::Kind::kSparse && input == 0;
  const auto period = static_cast<std::uint32_t>(sparse ? std::bit_ceil(ceil_div(problem.k, kMostTermsInF16)) : 1);
  fill(run, [=](std::uint32_t i) {
    const std::uint32_t one_or_two = (mix(start + i) & 0x80800000U) + (127U << 23);
    return std::bit_cast<float>(((start + i) & (period - 1)) == 0 ? one_or_two : 0);
  });
}

std::string draw(Dice& dice) {
  const auto size = [&](std::uint64_t most) {
    const std::uint64_t unit = dice.one_of({1, 1, 8, 32});
    return dice.between(1, ceil_div(most, unit)) * unit;
  };
  const auto* types = dice.one_of({"a=f16/b=f16", "a=f16/b=f32", "a=f32/b=f32", "a=f32/b=f16"});
  const std::uint64_t m = size(200);
  const std::uint64_t n = dice.between(0, 1) == 0 ? dice.between(1, 9) : size(150);
  const std::uint64_t k = size(700);
  return formatted("{}/m={}/n={}/k={}/batch={}", types, m, n, k, dice.one_of({1, 1, 2, 3}));
}

}  // namespace

Matmul::Matmul(Parameters& parameters)
    : types{parameters.word("a", {"f16", "f32"}), parameters.word("b", {"f16", "f32"})},
      m(parameters.number("m", 1, 1 << 22)),
      n(parameters.number("n", 1, Parameters::kMostOnAnAxis)),
      k(parameters.number("k", 1, kMostTermsInF32)),
      batches(parameters.number("batch", 1, Parameters::kMostOnAnAxis, 1)) {
  // The check keeps a projection of each batch's a.
  parameters.product("batch times k", {batches, k}, 1 << 25);
  const std::uint64_t padded_k = round_up(k, 8);
  parameters.product("the elements of an operand", {batches, std::max(m, n), padded_k}, kMostElements);
  family = formatted("matmul/a={}/b={}", types[0], types[1]);
  inputs = {{batches * m * k, bytes_of(types[0])}, {batches * n * k, bytes_of(types[1])}};
  output = {parameters.product("the elements of the result", {batches, m, n}, kMostElements), 4, m};
  columns = n;
  operations = 2 * output.elements * k;
  if (types[0] == "f16" || types[1] == "f16") {
    features = {"storage16"};
  }
}

void Matmul::generate(std::size_t input, Data data, std::uint64_t first, std::span<std::byte> elements) const {
  with_type(types.at(input), [&]<class T>(T) {
    const auto all = elements_of<T>(elements);
    for_each_row(first, all.size(), k, [&](auto row, auto column, auto done, auto length) {
      fill_run<T>(*this, input, data, row, column, all.subspan(done, length));
    });
  });
}

void Matmul::values(std::size_t input, Data data, std::uint64_t row, std::uint32_t first, std::span<float> run) const {
  with_type(types.at(input), [&]<class T>(T) { fill_run<T>(*this, input, data, row, first, run); });
}

std::vector<Kernel> matmul_kernels() {
  Kernel kernel{.name = "matmul",
                .parse = [](Parameters& parameters) { return std::make_unique<Matmul>(parameters); },
                .quick = {"a=f16/b=f32/m=16/n=1/k=256", "a=f16/b=f32/m=16/n=2/k=256", "a=f16/b=f16/m=256/n=256/k=256",
                          "a=f32/b=f32/m=67/n=45/k=131/batch=2"},
                .draw = draw};
  for (int n = 3; n <= 9; ++n) {
    kernel.standard.push_back(formatted("a=f16/b=f32/m=16/n={}/k=256", n));
  }
  kernel.standard.insert(
      kernel.standard.end(),
      {"a=f16/b=f16/m=257/n=131/k=1001", "a=f16/b=f32/m=1000/n=77/k=776/batch=3", "a=f16/b=f16/m=1024/n=1/k=1024",
       "a=f16/b=f16/m=1024/n=512/k=1024", "a=f16/b=f32/m=4096/n=1/k=14336", "a=f16/b=f32/m=4096/n=512/k=4096",
       "a=f16/b=f32/m=4096/n=512/k=14336", "a=f32/b=f32/m=4096/n=512/k=14336", "a=f16/b=f16/m=4096/n=4096/k=4096",
       "a=f16/b=f16/m=512/n=262144/k=9216"});
  return {kernel};
}

}  // namespace vkvet
