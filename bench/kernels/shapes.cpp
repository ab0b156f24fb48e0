#include "bench/kernels/shapes.hpp"

#include <array>

#include "base/text/text.hpp"
#include "bench/kernels/models.hpp"
#include "compute/kernels/common/case.hpp"

namespace vkvet {
namespace {

struct Weights {
  std::uint64_t m;
  std::uint64_t k;
};

// Each draw is a statement of its own, since the order in which arguments are evaluated differs between compilers.
class ShapeDrawer {
 public:
  ShapeDrawer(std::uint32_t seed, bool software_device) : dice_(seed), divisor_(software_device ? 8 : 1) {}

  std::string generation() { return language_product(1); }
  std::string small_batch() { return language_product(dice_.between(2, dice_.one_of({8, 32, 128}))); }
  std::string prompt() { return language_product(prompt_tokens()); }

  std::string encoder_product() {
    const Encoder& model = any_of(kEncoders);
    const Weights weights = projection(model.width, model.hidden);
    return product(dice_.one_of({"f16", "f16", "q8_0"}), weights, scaled(model.tokens));
  }

  std::string expert_generation() { return expert_product(1); }
  std::string expert_batch() {
    return expert_product(dice_.between(0, 1) == 0 ? dice_.between(2, 32) : prompt_tokens());
  }

  std::string decode_attention() { return language_attention(dice_.one_of({1, 1, 1, 4})); }
  std::string prompt_attention() { return language_attention(std::min<std::uint64_t>(prompt_tokens(), 1024)); }

  std::string encoder_attention() {
    const Encoder& model = any_of(kEncoders);
    return formatted("attention/d={0}/heads={1}/kv_heads={1}/n={2}/kv={2}/mask=none", model.width / model.heads,
                     scaled(model.heads), scaled(model.tokens));
  }

  std::string convolution() {
    const ConvolutionLayer& layer = any_of(kConvolutionLayers);
    return formatted("conv2d/w=f16/filters={}/{}", scaled(layer.filters), window(layer));
  }

  std::string im2col() {
    if (dice_.between(0, 3) != 0) {
      const auto* type = dice_.one_of({"f16", "f16", "f32"});
      return formatted("im2col/dst={}/{}", type, window(any_of(kConvolutionLayers)));
    }
    // A video VAE.
    const std::uint64_t width = scaled(dice_.between(30, 104));
    const std::uint64_t height = dice_.between(30, 60);
    const std::uint64_t frames = dice_.between(3, 9);
    const std::uint64_t channels = scaled(dice_.one_of({16, 96, 192, 384}));
    return formatted("im2col3d/dst=f16/in={}x{}x{}x{}/k=3x3x3/s=1/p=1/d=1", width, height, frames, channels);
  }

  // A residual, a gate, a bias or a norm's weights.
  std::string elementwise() {
    const auto* operation = dice_.one_of({"add", "add", "mul", "mul", "div"});
    const auto* type = dice_.one_of({"f32", "f32", "f32", "f16"});
    const LanguageModel& model = any_of(kLanguageModels);
    const std::uint64_t width = scaled(dice_.one_of({model.width, model.hidden}));
    const std::uint64_t tokens = any_tokens();
    const auto rows_of_b = dice_.one_of<std::uint64_t>({1, tokens});
    return formatted("{0}/type={1}/a={2}x{3}/b={2}x{4}", operation, type, width, tokens, rows_of_b);
  }

  // Over a vocabulary, or over an encoder's scores.
  std::string softmax() {
    if (dice_.between(0, 2) == 0) {
      return formatted("softmax/a={}", scaled(any_of(kLanguageModels).vocabulary));
    }
    const Encoder& model = any_of(kEncoders);
    const std::uint64_t queries = scaled(std::min<std::uint64_t>(model.tokens, 1500));
    return formatted("softmax/a={}x{}x{}", scaled(model.tokens), queries, scaled(model.heads));
  }

  // Of each token, or of each of its heads.
  std::string rms_norm() {
    const LanguageModel& model = any_of(kLanguageModels);
    const std::uint64_t tokens = any_tokens();
    return dice_.between(0, 2) == 0 ? formatted("rms_norm/a={}x{}x{}", model.head_size, model.heads, tokens)
                                    : formatted("rms_norm/a={}x{}", model.width, tokens);
  }

 private:
  template <class T, std::size_t kCount>
  const T& any_of(const T (&all)[kCount]) {
    return all[dice_.between(0, kCount - 1)];
  }

  std::uint64_t scaled(std::uint64_t extent) const { return ceil_div(extent, divisor_); }

  // A whole batch of an engine, or what is left of a prompt.
  std::uint64_t prompt_tokens() {
    return scaled(dice_.between(0, 2) == 0 ? dice_.one_of({512, 512, 2048}) : dice_.between(129, 1500));
  }

  std::uint64_t any_tokens() { return dice_.between(0, 2) == 0 ? dice_.between(1, 8) : prompt_tokens(); }

  Weights projection(std::uint64_t width, std::uint64_t hidden) {
    return dice_.one_of<Weights>({{width, width}, {hidden, width}, {width, hidden}});
  }

  // As ggml's quantiser does, rows that are no whole number of blocks get a type with smaller ones.
  std::string types_and_shape(std::string_view type, Weights weights, std::uint64_t tokens) const {
    constexpr std::uint64_t kLargeBlock = 256;
    constexpr std::uint64_t kSmallBlock = 32;
    if (type.ends_with("_K") && weights.k % kLargeBlock != 0) {
      type = "q8_0";
    }
    if (weights.k % kSmallBlock != 0) {
      type = "f16";
    }
    const std::uint64_t block = type.ends_with("_K") ? kLargeBlock : kSmallBlock;
    const std::uint64_t k = divisor_ == 1 ? weights.k : round_up(scaled(weights.k), block);
    return formatted("a={}/b=f32/m={}/n={}/k={}", type, scaled(weights.m), tokens, k);
  }

  std::string product(std::string_view type, Weights weights, std::uint64_t tokens) const {
    return "matmul/" + types_and_shape(type, weights, tokens);
  }

  std::string language_product(std::uint64_t tokens) {
    const LanguageModel& model = any_of(kLanguageModels);
    const auto* type = dice_.one_of({"q4_K", "q4_K", "q4_K", "q6_K", "q6_K", "q5_K", "q8_0", "q4_0", "f16", "f16"});
    const std::uint64_t layer = dice_.between(0, 7);
    if (layer == 0 && tokens == 1) {
      return product(type, {model.vocabulary, model.width}, tokens);
    }
    if (layer == 1) {
      return product(type, {model.kv_heads * model.head_size, model.width}, tokens);
    }
    return product(type, projection(model.width, model.hidden), tokens);
  }

  std::string expert_product(std::uint64_t tokens) {
    const ExpertModel& model = any_of(kExpertModels);
    const auto* type = dice_.one_of({"q4_K", "q4_K", "q6_K", "q8_0", "mxfp4"});
    // On the way up, a token's experts share its row.
    const bool goes_up = dice_.between(0, 1) == 0;
    const Weights weights = goes_up ? Weights{model.hidden, model.width} : Weights{model.width, model.hidden};
    return formatted("matmul_id/{}/experts={}/used={}/broadcast={:d}", types_and_shape(type, weights, tokens),
                     model.experts, model.used, goes_up);
  }

  std::string language_attention(std::uint64_t queries) {
    constexpr std::uint64_t kCachePadding = 256;  // An engine's cache of keys grows in such steps.
    const LanguageModel& model = any_of(kLanguageModels);
    const std::uint64_t context = scaled(dice_.between(1, dice_.one_of({2048, 8192, queries > 8 ? 8192 : 32768})));
    const std::uint64_t kv_heads = scaled(model.kv_heads);
    return formatted("attention/d={}/heads={}/kv_heads={}/n={}/kv={}/mask=bias", model.head_size,
                     model.heads / model.kv_heads * kv_heads, kv_heads, queries,
                     round_up(context + queries, kCachePadding));
  }

  // The image is the layer's usual one, or a little smaller or larger.
  std::string window(const ConvolutionLayer& layer) {
    const std::uint64_t cells = layer.side / layer.stride;
    const std::uint64_t width = ceil_div(cells * dice_.one_of({3, 4, 4, 5, 6}), 4) * layer.stride;
    const std::uint64_t height = scaled(cells) * layer.stride;
    const std::uint64_t padding = layer.stride == layer.window ? 0 : layer.window / 2;
    const std::uint64_t channels = layer.channels > 16 ? scaled(layer.channels) : layer.channels;
    return formatted("in={0}x{1}x{2}x1/k={3}x{3}/s={4}/p={5}/d=1", width, height, channels, layer.window, layer.stride,
                     padding);
  }

  Dice dice_;
  std::uint64_t divisor_;
};

}  // namespace

std::vector<std::string> drawn_cases(std::uint32_t seed, std::size_t count, bool software_device) {
  // Any 20 cases in a row have the same mix.
  constexpr std::array kMix{&ShapeDrawer::generation,        &ShapeDrawer::prompt,       &ShapeDrawer::decode_attention,
                            &ShapeDrawer::convolution,       &ShapeDrawer::small_batch,  &ShapeDrawer::elementwise,
                            &ShapeDrawer::expert_generation, &ShapeDrawer::im2col,       &ShapeDrawer::prompt_attention,
                            &ShapeDrawer::rms_norm,          &ShapeDrawer::generation,   &ShapeDrawer::encoder_product,
                            &ShapeDrawer::softmax,           &ShapeDrawer::convolution,  &ShapeDrawer::small_batch,
                            &ShapeDrawer::elementwise,       &ShapeDrawer::expert_batch, &ShapeDrawer::im2col,
                            &ShapeDrawer::encoder_attention, &ShapeDrawer::prompt};
  ShapeDrawer drawer(seed, software_device);
  std::vector<std::string> ids;
  while (ids.size() < count) {
    const auto draw = kMix.at(ids.size() % kMix.size());
    ids.push_back(Case((drawer.*draw)()).id());
  }
  return ids;
}

}  // namespace vkvet
