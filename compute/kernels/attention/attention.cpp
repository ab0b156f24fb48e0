#include "compute/kernels/attention/attention.hpp"

#include <array>

#include "compute/kernels/attention/cases.hpp"
#include "compute/kernels/common/host.hpp"

namespace vkvet {
namespace {

// Beyond this the rounding that Vulkan allows could hide a lost block of keys.
constexpr std::uint64_t kMostKeys = 1 << 17;
// Byte offsets must fit in 32 bits.
constexpr std::uint64_t kMostInTensor = 1 << 30;
constexpr Half kMinusInfinity{0xfc00};

std::uint32_t count(Parameters& parameters, const std::string& key, std::uint64_t most,
                    std::optional<std::uint64_t> fallback = {}) {
  return static_cast<std::uint32_t>(parameters.number(key, 1, most, fallback));
}

void write_mask(const Attention& problem, std::uint64_t first, std::span<Half> elements) {
  for_each_row(first, elements.size(), problem.kv, [&](auto row, auto column, auto done, auto length) {
    const Attention::MaskRow mask = problem.mask_row(row);
    for (std::uint32_t key = column; Half& element : elements.subspan(done, length)) {
      const bool visible = key >= mask.first && key < mask.end;
      element = visible ? narrow<Half>(Attention::MaskRow::bias(mask.step(key))) : kMinusInfinity;
      ++key;
    }
  });
}

std::string draw(Dice& dice) {
  const std::uint64_t d = dice.one_of({40, 64, 64, 72, 80, 96, 128, 256, 320});
  const std::uint64_t dv = d - dice.one_of({0, 0, 0, 24});
  const std::uint64_t kv_heads = dice.between(1, 2);
  const std::uint64_t heads = kv_heads * dice.one_of({1, 2, 3, 4, 7});
  const std::uint64_t n = dice.between(1, dice.one_of({3, 50}));
  const std::uint64_t unit = dice.one_of({1, 8, 64});
  const std::uint64_t kv = unit * dice.between(1, 400 / unit);
  const auto* mask = dice.one_of({"none", "causal", "bias", "ragged"});
  const int batches = dice.one_of({1, 1, 2});
  return formatted("d={}/dv={}/heads={}/kv_heads={}/n={}/kv={}/mask={}/batch={}/sinks={}", d, dv, heads, kv_heads, n,
                   kv, mask, batches, dice.one_of({0, 0, 1}));
}

}  // namespace

Attention::Attention(Parameters& parameters)
    : d(count(parameters, "d", kMostHeadSize)),
      dv(count(parameters, "dv", d, d)),
      heads(count(parameters, "heads", 1024)),
      kv_heads(count(parameters, "kv_heads", 1024)),
      n(count(parameters, "n", 1 << 20)),
      kv(count(parameters, "kv", kMostKeys)),
      mask(parameters.word("mask", {"none", "causal", "bias", "ragged"})),
      batches(count(parameters, "batch", 1 << 16, 1)),
      has_sinks(parameters.number("sinks", 0, 1, 0) == 1) {
  if (d % 8 != 0 || dv % 8 != 0) {
    parameters.refuse(formatted("{} must be a multiple of 8", d % 8 != 0 ? "d" : "dv"));
  }
  if (heads % kv_heads != 0) {
    parameters.refuse("heads must be a multiple of kv_heads");
  }
  const std::uint64_t scores = parameters.product("the scores to check", {batches, heads, n, kv}, 1ULL << 31);
  const std::uint64_t keys = parameters.product("the elements of k", {batches, kv_heads, kv, d}, kMostInTensor);
  const std::uint64_t queries = parameters.product("the elements of q", {batches, heads, n, d}, kMostInTensor);
  inputs = {{queries, 4, d}, {keys, 2, d}, {keys / d * dv, 2, dv}};
  output = {queries / d * dv, 4, std::uint64_t{sharing()} * dv};
  if (is_masked()) {
    inputs.push_back({parameters.product("the elements of the mask", {batches, n, kv}, kMostInTensor), 2});
  }
  if (has_sinks) {
    inputs.push_back({heads, 4});
  }
  family = dv == d ? formatted("attention/d={}", d) : formatted("attention/d={}/dv={}", d, dv);
  columns = n;
  pick_shape = {.m = dv, .n = std::uint64_t{n} * sharing(), .k = kv, .batch = std::uint64_t{kv_heads} * batches};
  operations = 2 * scores * (d + dv);
  features = {"storage16"};
}

// The mask sets how much work there is, so it does not depend on the seed.
Attention::MaskRow Attention::mask_row(std::uint64_t row) const {
  const auto query = static_cast<std::uint32_t>(row % n);
  if (mask == "causal") {
    return {.end = std::max(kv + query + 1, n + 1) - n};
  }
  if (mask == "ragged") {
    constexpr std::uint32_t kQueriesAlike = 40;  // Off every tile grid.
    const std::uint32_t noise = stream_key(0, kMask, row - query % kQueriesAlike);
    const std::uint32_t first = noise % (kv / 4 + 1);
    return {first, first + 1 + mix(noise) % (kv - first), stream_key(1, kMask, row), true};
  }
  return {0, kv, stream_key(1, kMask, row), mask == "bias"};
}

// From a little of a row's weight to most of it, whatever the length of the context.
float Attention::sink(Data data, std::uint64_t head) const {
  const std::uint32_t quarters = 2 * std::bit_width(kv) + stream_key(data.seed, sinks_input(), head) % 16;
  return static_cast<float>(quarters) / 4;
}

void Attention::signs(Input input, Data data, std::uint64_t row, std::span<std::uint64_t> bits) const {
  const std::uint32_t key = stream_key(data.seed, input, row);
  std::ranges::fill(bits, 0);
  for (std::uint32_t column = 0; column < d; column += 32) {
    const std::uint64_t word = mix(key + column) >> (32 - std::min(d - column, 32U));
    bits[column / 64] |= word << (column % 64);
  }
}

// The magnitude is the standard deviation of the row's scores. Most rows spread their weight, so that every key
// counts. In the others the largest score so far leaps, so that sums must be rescaled.
float Attention::query_magnitude(std::uint64_t row) const { return (row / n + row % n) % 4 == 3 ? 6 : 1.5F; }

// In a long context, neighbouring keys share a column, so that a block of them is a large part of one element.
Attention::SparseValue Attention::sparse_value(Data data, std::uint64_t row) const {
  const auto key = static_cast<std::uint32_t>(row % kv);
  const std::uint32_t head = stream_key(data.seed, kValues, row / kv);
  const std::uint32_t run = key / std::clamp(std::bit_floor(kv / 1024), 1U, kLeastKeyBlock);
  const std::uint32_t period = value_period();
  const std::uint32_t column = (run + mix(head + run / period) / 2) % period;
  const float magnitude = mix(~head + key) % 2 == 0 ? 1 : 2;
  return {column, mix(head - 1 - column) % 2 == 0 ? magnitude : -magnitude};
}

void Attention::values(Input input, Data data, std::uint64_t row, std::span<float> all_of_row) const {
  if (data.kind == Data::Kind::kReal) {
    const std::uint32_t key = stream_key(data.seed, input, row);
    fill(all_of_row, [=](std::uint32_t i) {
      return input == kQueries ? real_value<float>(mix(key + i)) / 2 : real_value<Half>(mix(key + i));
    });
  } else if (input == kValues) {
    std::ranges::fill(all_of_row, 0.0F);
    const auto [first, value] = sparse_value(data, row);
    for (std::uint32_t column = first; column < dv; column += value_period()) {
      all_of_row[column] = value;
    }
  } else {
    const float magnitude = input == kQueries ? query_magnitude(row) : 1;
    std::array<std::uint64_t, kMostHeadSize / 64> bits{};
    signs(input, data, row, bits);
    for (std::uint32_t first = 0; first < d; first += 64) {
      fill(all_of_row.subspan(first, std::min(d - first, 64U)),
           [=, word = bits.at(first / 64)](std::uint64_t i) { return (word >> i & 1) != 0 ? -magnitude : magnitude; });
    }
  }
}

void Attention::generate(std::size_t input, Data data, std::uint64_t first, std::span<std::byte> elements) const {
  if (has_sinks && input == sinks_input()) {
    std::ranges::generate(elements_of<float>(elements), [&] { return sink(data, first++); });
    return;
  }
  if (input == kMask) {
    write_mask(*this, first, elements_of<Half>(elements));
    return;
  }
  std::vector<float> whole(row_length(static_cast<Input>(input)));
  with_type(input == kQueries ? "f32" : "f16", [&]<class T>(T) {
    const auto all = elements_of<T>(elements);
    for_each_row(first, all.size(), whole.size(), [&](auto row, auto column, auto done, auto length) {
      values(static_cast<Input>(input), data, row, whole);
      fill(all.subspan(done, length), [from = &whole[column]](std::uint32_t i) { return from[i]; });
    });
  });
}

std::vector<Kernel> attention_kernels() {
  Kernel kernel{.name = "attention",
                .parse = [](Parameters& parameters) { return std::make_unique<Attention>(parameters); },
                .draw = draw};
  add_attention_cases(kernel);
  return {kernel};
}

}  // namespace vkvet
