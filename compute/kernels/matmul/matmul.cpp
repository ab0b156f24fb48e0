#include "compute/kernels/matmul/matmul.hpp"

#include "compute/kernels/common/host.hpp"
#include "compute/kernels/matmul/cases.hpp"

namespace vkvet {
namespace {

// With products of at most 4, sums are exact up to 2^24 in f32 and 2^11 in f16.
constexpr std::uint64_t kMostTermsInF32 = 1 << 22;
constexpr std::uint64_t kMostTermsInF16 = 1 << 9;

constexpr std::uint64_t kMostExperts = 1024;
constexpr std::uint64_t kMostPairs = 1 << 20;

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
  fill(run, [=](std::uint32_t i) { return ((start + i) & (period - 1)) == 0 ? exact_value(mix(start + i)) : 0.0F; });
}

std::vector<float> f32_run(const Matmul& problem, Data data, std::uint64_t row, std::uint32_t first,
                           std::size_t count) {
  std::vector<float> run(count);
  fill_run<float>(problem, 0, data, row, first, std::span(run));
  return run;
}

std::vector<std::string_view> types_of_a() {
  std::vector<std::string_view> types{"f16", "f32", "bf16"};
  std::ranges::transform(block_formats(), std::back_inserter(types), &BlockFormat::name);
  return types;
}

Matmul::Routing read_routing(Parameters& parameters, std::uint64_t experts, std::uint64_t tokens) {
  const std::uint64_t used = parameters.number("used", 1, experts);
  parameters.product("n times used", {tokens, used}, kMostPairs);
  return {used, parameters.number("broadcast", 0, 1, 0) == 1 ? used : 1};
}

std::uint64_t draw_size(Dice& dice, std::uint64_t most) {
  const std::uint64_t unit = dice.one_of({1, 1, 8, 32});
  return dice.between(1, ceil_div(most, unit)) * unit;
}

// As often a type of floats as a block format.
std::string_view draw_type(Dice& dice) {
  if (dice.between(0, 1) == 0) {
    return dice.one_of({"f16", "f16", "f16", "f32", "f32", "bf16"});
  }
  return block_formats()[dice.between(0, block_formats().size() - 1)].name;
}

std::string draw_shape(Dice& dice, std::string_view a, std::string_view b, std::uint64_t most_n) {
  const BlockFormat* blocks = find_block_format(a);
  const std::uint64_t m = draw_size(dice, 200);
  const std::uint64_t n = dice.between(0, 1) == 0 ? dice.between(1, 9) : draw_size(dice, most_n);
  const std::uint64_t k = round_up(draw_size(dice, 700), blocks != nullptr ? blocks->elements : 1);
  return formatted("a={}/b={}/m={}/n={}/k={}", a, blocks != nullptr ? "f32" : b, m, n, k);
}

std::string draw(Dice& dice) {
  const std::string_view a = draw_type(dice);
  const std::string shape = draw_shape(dice, a, dice.one_of({"f16", "f32"}), 150);
  return formatted("{}/batch={}", shape, dice.one_of({1, 1, 2, 3}));
}

std::string draw_expert_indexed(Dice& dice) {
  const std::string shape = draw_shape(dice, draw_type(dice), "f32", 70);
  const std::uint64_t experts = dice.between(1, 12);
  const std::uint64_t used = dice.between(1, std::min<std::uint64_t>(experts, 4));
  return formatted("{}/experts={}/used={}/broadcast={}", shape, experts, used, dice.between(0, 1));
}

}  // namespace

Matmul::Matmul(Parameters& parameters, bool expert_indexed)
    : types{parameters.word("a", types_of_a()), parameters.word("b", {"f16", "f32"})},
      blocks(find_block_format(types[0])),
      m(parameters.number("m", 1, 1 << 22)),
      n(parameters.number("n", 1, Parameters::kMostOnAnAxis)),
      k(parameters.number("k", 1, blocks != nullptr ? kMostQuantisedTerms : kMostTermsInF32)),
      batches(expert_indexed ? parameters.number("experts", 1, kMostExperts)
                             : parameters.number("batch", 1, Parameters::kMostOnAnAxis, 1)),
      routing(expert_indexed ? std::optional(read_routing(parameters, batches, n)) : std::nullopt) {
  if ((blocks != nullptr || routing) && types[1] != "f32") {
    parameters.refuse("b must be f32 where a is quantised or has experts");
  }
  if (blocks != nullptr && k % blocks->elements != 0) {
    parameters.refuse(
        formatted("k must be a multiple of {}, the elements in a block of {}", blocks->elements, types[0]));
  }
  // The check keeps a projection of each matrix of a.
  parameters.product(routing ? "experts times k" : "batch times k", {batches, k}, 1 << 25);
  const std::uint64_t rows = n * (routing ? routing->used : batches);
  parameters.product("the elements of an operand", {std::max(batches * m, rows), round_up(k, 8)}, kMostElements);
  family = formatted("{}/a={}/b={}", parameters.kernel(), types[0], types[1]);
  inputs = {{batches * m * row_elements(0), blocks != nullptr ? blocks->bytes : bytes_of(types[0])},
            {b_row_for(rows) * k, bytes_of(types[1])}};
  if (routing) {
    inputs.push_back({rows, 4});
  }
  output = {parameters.product("the elements of the result", {rows, m}, kMostElements), 4, m};
  columns = n;
  pick_shape = {.m = m, .n = rows_per_matrix(), .k = k, .batch = matrices_used()};
  operations = 2 * output.elements * k;
  if (inputs[0].element_bytes == 2 || inputs[1].element_bytes == 2) {
    features = {"storage16"};
  }
}

// A token's experts lie at equal steps from a random start, so that none is named twice.
std::uint64_t Matmul::matrix_for(Data data, std::uint64_t row) const {
  if (!routing) {
    return row / n;
  }
  const std::uint32_t noise = stream_key(data.seed, 3, row / routing->used);
  const std::uint64_t step = 1 + mix(noise) % (batches / routing->used);
  return (noise + row % routing->used * step) % batches;
}

void Matmul::generate_run(std::size_t input, Data data, std::uint64_t row, std::uint32_t first,
                          std::span<std::byte> bytes) const {
  const std::uint32_t key = stream_key(data.seed, input, row);
  if (input == 0 && blocks != nullptr) {
    if (data.kind == Data::Kind::kSparse) {
      const std::size_t count = bytes.size() / blocks->bytes * blocks->elements;
      blocks->encode(f32_run(*this, data, row, first * blocks->elements, count), bytes);
    } else {
      blocks->generate({data.kind, key, k, first}, bytes);
    }
  } else if (types.at(input) == "bf16") {
    const auto run = elements_of<std::uint16_t>(bytes);
    std::ranges::transform(f32_run(*this, data, row, first, run.size()), run.begin(), [](float value) {
      return static_cast<std::uint16_t>(std::bit_cast<std::uint32_t>(value) >> 16);
    });
  } else {
    with_type(types.at(input), [&]<class T>(T) { fill_run<T>(*this, input, data, row, first, elements_of<T>(bytes)); });
    if (blocks != nullptr && data.kind == Data::Kind::kExact) {
      spread_to_bytes(key, first, elements_of<float>(bytes));
    }
  }
}

void Matmul::generate(std::size_t input, Data data, std::uint64_t first, std::span<std::byte> elements) const {
  if (input == 2) {
    std::ranges::generate(elements_of<std::uint32_t>(elements),
                          [&] { return static_cast<std::uint32_t>(matrix_for(data, first++)); });
    return;
  }
  const std::uint32_t size = inputs.at(input).element_bytes;
  for_each_row(first, elements.size() / size, row_elements(input), [&](auto row, auto column, auto done, auto length) {
    generate_run(input, data, row, column, elements.subspan(done * size, length * size));
  });
}

void Matmul::values(std::size_t input, Data data, std::uint64_t row, std::span<float> all) const {
  if (input == 0 && blocks != nullptr && data.kind == Data::Kind::kSparse) {
    fill_run<float>(*this, input, data, row, 0, all);  // Every format encodes these exactly.
  } else if (input == 0 && blocks != nullptr) {
    std::vector<std::byte> bytes(row_elements(0) * blocks->bytes);
    generate_run(0, data, row, 0, bytes);
    blocks->decode(bytes, all);
  } else if (types.at(input) == "bf16") {
    fill_run<float>(*this, input, data, row, 0, all);
    for (float& value : all) {
      value = std::bit_cast<float>(std::bit_cast<std::uint32_t>(value) & 0xffff0000U);
    }
  } else if (types.at(input) == "f16") {
    fill_run<Half>(*this, input, data, row, 0, all);
  } else {
    generate_run(input, data, row, 0, std::as_writable_bytes(all));
  }
}

std::vector<Kernel> matmul_kernels() {
  Kernel plain{.name = "matmul",
               .parse = [](Parameters& parameters) { return std::make_unique<Matmul>(parameters, false); },
               .draw = draw};
  Kernel expert_indexed{.name = "matmul_id",
                        .parse = [](Parameters& parameters) { return std::make_unique<Matmul>(parameters, true); },
                        .draw = draw_expert_indexed};
  add_matmul_cases(plain);
  add_expert_indexed_cases(expert_indexed);
  return {plain, expert_indexed};
}

}  // namespace vkvet
