// Attention, softmax, RMS norm and convolution, computed here in the plainest way: their checks must accept what
// Vulkan allows, and refuse the faults that drivers have had.

#include <gmock/gmock.h>

#include <cmath>
#include <numbers>
#include <numeric>

#include "base/core/error.hpp"
#include "compute/kernels/attention/attention.hpp"
#include "tests/compute/tensors.hpp"

namespace vkvet {
namespace {

// The wider of attention's two tolerances.
const Variant kThroughF16{.reduced_precision = true};

// The softmax of each row of the result, before it is divided by its sum, and v.
class PlainAttention {
 public:
  using Weights = std::vector<double>;

  PlainAttention(const std::string& id, Data data)
      : parsed_(id),
        shape_(&dynamic_cast<const Attention&>(parsed_.problem())),
        data_(data),
        v_(input_of(parsed_, Attention::kValues, data)),
        mask_(input_of(parsed_, Attention::kMask, data)) {
    sinks_ = shape_->has_sinks ? input_of(parsed_, shape_->sinks_input(), data) : std::vector(shape_->heads, -INFINITY);
    const auto q = input_of(parsed_, Attention::kQueries, data);
    const auto k = input_of(parsed_, Attention::kKeys, data);
    const std::size_t d = shape_->d;
    for (std::size_t row = 0; row < shape_->output.elements / shape_->dv; ++row) {
      const std::size_t query = row / shape_->heads;
      const float* of_q =
          &q[((query / shape_->n * shape_->heads + row % shape_->heads) * shape_->n + query % shape_->n) * d];
      auto& scores = scores_.emplace_back();
      for (std::size_t key = 0; key < shape_->kv; ++key) {
        scores.push_back(std::inner_product(of_q, of_q + d, &k[(first_key(row) + key) * d], 0.0) / std::sqrt(d));
      }
    }
  }

  std::vector<float>& mask() { return mask_; }
  std::vector<float>& sinks() { return sinks_; }

  // Whether the check accepts the result, once `change` has been at each row's weights, of which the largest is 1.
  bool passes(const Variant& variant, const std::function<void(Weights&)>& change = [](Weights&) {}) const {
    return refused(parsed_, data_, result(change), 0, variant) < 0;
  }

  // The index that the check refuses, once this element is off by a tenth.
  std::int64_t refused_with_damage(std::size_t index) const {
    std::vector<float> output = result([](Weights&) {});
    output.at(index) *= 1.1F;
    return refused(parsed_, data_, output, 0, kThroughF16);
  }

 private:
  std::vector<float> result(const std::function<void(Weights&)>& change) const {
    std::vector<float> output;
    for (std::size_t row = 0; row < scores_.size(); ++row) {
      Weights weights = weights_of(row);
      const double of_sink = weights.back();
      weights.pop_back();
      change(weights);
      const double total = std::reduce(weights.begin(), weights.end(), of_sink);
      std::vector<double> sums(shape_->dv);
      const float* value = &v_[first_key(row) * shape_->dv];
      for (const double weight : weights) {
        for (double* sum = sums.data(); sum != sums.data() + shape_->dv; ++sum) {
          *sum += weight / total * *value++;
        }
      }
      output.insert(output.end(), sums.begin(), sums.end());
    }
    return output;
  }

  std::size_t first_key(std::size_t row) const {
    const std::size_t batch = row / shape_->heads / shape_->n;
    return (batch * shape_->kv_heads + row % shape_->heads / shape_->sharing()) * shape_->kv;
  }

  // The last is the sink's.
  Weights weights_of(std::size_t row) const {
    Weights weights = scores_[row];
    std::ranges::transform(weights, std::span(mask_).subspan(row / shape_->heads * shape_->kv), weights.begin(),
                           std::plus());
    weights.push_back(sinks_[row % shape_->heads]);
    const double top = std::ranges::max(weights);
    std::ranges::transform(weights, weights.begin(), [&](double score) { return std::exp(score - top); });
    return weights;
  }

  Case parsed_;
  const Attention* shape_;
  Data data_;
  std::vector<float> v_;
  std::vector<float> mask_;
  std::vector<float> sinks_;
  std::vector<std::vector<double>> scores_;
};

auto without_block(std::size_t block) {
  return [block](PlainAttention::Weights& weights) {
    std::ranges::fill(std::span(weights).subspan(block * Attention::kLeastKeyBlock, Attention::kLeastKeyBlock), 0.0);
  };
}

TEST(AttentionCheck, AllowsWeightsInF16OnlyToAVariantThatSaysSo) {
  const auto truncate_and_flush = [](PlainAttention::Weights& weights) {
    for (double& weight : weights) {
      weight = weight < 0x1p-14 ? 0 : widen(narrow<Half>(static_cast<float>(weight)));
    }
  };
  for (const Data data : {kExact, kReal}) {
    const PlainAttention plain("attention/d=72/heads=6/kv_heads=2/n=5/kv=301/mask=ragged/batch=2", data);
    EXPECT_TRUE(plain.passes({}));
    EXPECT_TRUE(plain.passes(kThroughF16, truncate_and_flush));
    EXPECT_TRUE(data == kReal || !plain.passes({}, truncate_and_flush));
  }
}

TEST(AttentionCheck, RefusesALostBlockOfKeysInTheLongestContexts) {
  const char* wanted = std::getenv("VKVET_TEST_SHAPES");
  Dice dice(2);
  for (const std::size_t keys : {4096, 32768, 131072}) {
    const PlainAttention plain(formatted("attention/d=64/heads=2/kv_heads=1/n=1/kv={}/mask=causal", keys), kExact);
    ASSERT_TRUE(plain.passes(kThroughF16));
    for (int i = 0; i < (wanted != nullptr ? std::stoi(wanted) : 3); ++i) {
      const std::size_t block = dice.between(0, keys / Attention::kLeastKeyBlock - 1);
      EXPECT_FALSE(plain.passes(kThroughF16, without_block(block))) << "block " << block << " of " << keys << " keys";
    }
  }
}

TEST(AttentionCheck, LocatesACorruptedElementOfALargeHeadWithShorterValues) {
  const PlainAttention plain("attention/d=576/dv=512/heads=2/kv_heads=1/n=1/kv=300/mask=bias/sinks=1", kExact);
  ASSERT_TRUE(plain.passes({}));
  for (const std::size_t index : {0, 300, 511, 512, 1023}) {
    EXPECT_EQ(plain.refused_with_damage(index), index);
  }
}

TEST(AttentionCheck, RefusesSinksThatAreLostCountedTwiceOrAnotherHeads) {
  for (const Data data : {kExact, kReal}) {
    PlainAttention plain("attention/d=64/heads=8/kv_heads=2/n=2/kv=1024/mask=causal/sinks=1", data);
    ASSERT_TRUE(plain.passes({}));
    const std::vector<float> right = plain.sinks();
    std::ranges::reverse(plain.sinks());
    EXPECT_FALSE(plain.passes(kThroughF16));
    for (const float change : {-INFINITY, std::numbers::ln2_v<float>}) {
      std::ranges::transform(right, plain.sinks().begin(), [=](float sink) { return sink + change; });
      EXPECT_FALSE(plain.passes(kThroughF16)) << change;
    }
  }
}

TEST(AttentionCheck, RefusesAMaskThatIsOffByOneKey) {
  constexpr std::size_t kKeys = 4096;
  PlainAttention plain("attention/d=128/heads=2/kv_heads=1/n=3/kv=4096/mask=causal", kExact);
  ASSERT_TRUE(plain.passes(kThroughF16));
  float& last_visible = plain.mask()[kKeys - 3];
  float& first_hidden = plain.mask()[kKeys - 2];
  ASSERT_EQ(last_visible, 0);
  ASSERT_EQ(first_hidden, -INFINITY);
  first_hidden = 0;
  EXPECT_FALSE(plain.passes(kThroughF16));
  first_hidden = last_visible = -INFINITY;
  EXPECT_FALSE(plain.passes(kThroughF16));
}

TEST(AttentionCheck, RefusesBiasesFromAnotherRowAndSumsThatWereNotRescaled) {
  PlainAttention plain("attention/d=64/heads=2/kv_heads=2/n=2/kv=2048/mask=bias", kExact);
  ASSERT_TRUE(plain.passes(kThroughF16));
  EXPECT_FALSE(plain.passes(kThroughF16, [](PlainAttention::Weights& weights) {
    const auto first_block = std::span(weights).first(64);
    const double stale_top = std::ranges::max(first_block);
    std::ranges::for_each(first_block, [&](double& weight) { weight /= stale_top; });
  }));
  std::ranges::rotate(plain.mask(), plain.mask().begin() + 2048);
  EXPECT_FALSE(plain.passes(kThroughF16));
}

TEST(AttentionCases, ShapesWithNoMeaningOrNoTightBoundAreRefused) {
  for (const auto& [shape, cause] : {std::pair{"d=60/heads=4/kv_heads=2/n=1/kv=9", "multiple of 8"},
                                     {"d=64/heads=4/kv_heads=3/n=1/kv=9", "multiple of kv_heads"},
                                     {"d=64/heads=4/kv_heads=2/n=1/kv=131073", "from 1 to 131072"},
                                     {"d=64/heads=32/kv_heads=8/n=65536/kv=65536", "the scores to check"}}) {
    const std::string id = formatted("attention/{}/mask=none", shape);
    EXPECT_THAT([&] { return Case(id); }, testing::ThrowsMessage<InputError>(testing::HasSubstr(cause)));
  }
}

struct Shortcuts {
  std::size_t lost = 0;  // Elements at the end of a row that its sum leaves out.
  bool subtracts_maximum = true;
  float epsilon = 1e-6F;
};

// In f32, with sums in runs of 512 as a workgroup makes them.
bool normalised_passes(const std::string& kernel, std::size_t length, Shortcuts shortcuts) {
  const Case parsed(formatted("{}/a={}x3", kernel, length));
  const bool softmax = kernel == "softmax";
  std::vector<float> all = input_of(parsed, 0, kReal);
  for (std::size_t first = 0; first < all.size(); first += length) {
    const auto row = std::span(all).subspan(first, length);
    const float top = shortcuts.subtracts_maximum ? std::ranges::max(row) : 0;
    std::ranges::for_each(row, [&](float& x) { x = softmax ? std::exp(x - top) : x; });
    std::vector<float> parts(ceil_div(length, 512));
    for (std::size_t i = 0; i < length - shortcuts.lost; ++i) {
      parts[i / 512] += softmax ? row[i] : row[i] * row[i];
    }
    const float sum = std::reduce(parts.begin(), parts.end());
    const float divisor = softmax ? sum : std::sqrt(sum / static_cast<float>(length) + shortcuts.epsilon);
    std::ranges::for_each(row, [&](float& x) { x /= divisor; });
  }
  return refused(parsed, kReal, all) < 0;
}

TEST(NormaliseCheck, AllowsF32AndRefusesASumThatLostAThousandthOfItsRow) {
  for (const char* kernel : {"softmax", "rms_norm"}) {
    for (const std::size_t length : {77, 4096, 151936}) {
      EXPECT_TRUE(normalised_passes(kernel, length, {})) << kernel << length;
      EXPECT_FALSE(normalised_passes(kernel, length, {.lost = ceil_div(length, 1000)})) << kernel << length;
    }
  }
}

TEST(NormaliseCheck, NeedsTheMaximumAndEpsilon) {
  EXPECT_FALSE(normalised_passes("softmax", 1000, {.subtracts_maximum = false}));
  EXPECT_FALSE(normalised_passes("rms_norm", 1000, {.epsilon = 0}));
}

TEST(ConvolutionCheck, AcceptsTheDefinitionAndLocatesAnElementThatIsOffByOne) {
  const Case parsed("conv2d/w=f16/filters=4/in=9x6x5x2/k=3x2/s=2x1/p=1x0/d=1x2");
  const auto images = input_of(parsed, 0, kExact);
  const auto weights = input_of(parsed, 1, kExact);
  std::vector<float> output(5 * 4 * 4 * 2);
  for (std::size_t i = 0; i < output.size(); ++i) {
    for (std::size_t tap = 0; tap < 3 * 2 * 5; ++tap) {
      const std::size_t x = i % 5 * 2 + tap % 3 - 1;
      const std::size_t y = i / 5 % 4 + tap / 3 % 2 * 2;
      output[i] += x < 9 ? images[((i / 80 * 5 + tap / 6) * 6 + y) * 9 + x] * weights[i / 20 % 4 * 30 + tap] : 0;
    }
  }
  ASSERT_EQ(refused(parsed, kExact, output), -1);
  for (std::size_t i = 0; i < output.size(); ++i) {
    auto wrong = output;
    wrong[i] += 1;
    EXPECT_EQ(refused(parsed, kExact, wrong), i);
  }
}

}  // namespace
}  // namespace vkvet
