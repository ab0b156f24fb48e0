#include "bench/kernels/shapes.hpp"

#include <array>

#include "base/text/text.hpp"
#include "compute/kernels/common/case.hpp"

namespace vkvet {
namespace {

struct Transformer {
  std::uint64_t width;
  std::uint64_t hidden;
};

// Llama 2 7B, Llama 3 8B and 3.2 1B; Qwen 2.5 0.5B, 1.5B and 7B; Whisper small and large.
Transformer transformer(Dice& dice) {
  return dice.one_of<Transformer>({{4096, 11008},
                                   {4096, 14336},
                                   {2048, 8192},
                                   {896, 4864},
                                   {1536, 8960},
                                   {3584, 18944},
                                   {768, 3072},
                                   {1280, 5120}});
}

std::string projection(Dice& dice, std::uint64_t tokens) {
  const auto [width, hidden] = transformer(dice);
  const auto [m, k] = dice.one_of<std::array<std::uint64_t, 2>>({{width, width}, {hidden, width}, {width, hidden}});
  return formatted("matmul/a=f16/b={}/m={}/n={}/k={}", dice.one_of({"f32", "f32", "f16"}), m, tokens, k);
}

std::string prompt(Dice& dice) {
  return projection(dice, dice.between(0, 2) == 0 ? dice.between(17, 511) : dice.between(512, 2048));
}

std::string generation(Dice& dice) { return projection(dice, dice.one_of({1, 1, 1, 2, 4, 7})); }

std::string elementwise(Dice& dice) {
  const auto* name = dice.one_of({"add", "add", "mul", "div"});
  const auto* type = dice.one_of({"f32", "f32", "f16"});
  if (dice.between(0, 1) == 0) {
    // A residual, a gate or a bias.
    const std::uint64_t width = transformer(dice).hidden;
    const std::uint64_t tokens = dice.between(1, 2048);
    return formatted("{0}/type={1}/a={2}x{3}/b={2}x{4}", name, type, width, tokens,
                     dice.one_of<std::uint64_t>({1, tokens}));
  }
  // A value for each channel of a feature map.
  const std::uint64_t side = dice.between(32, 200);
  return formatted("{0}/type={1}/a={2}x{2}x{3}/b=1x1x{3}", name, type, side, dice.one_of({128, 320, 512, 640}));
}

// Stable Diffusion's UNet and VAE, and the stems and dilated layers of vision models.
std::string image_window(Dice& dice) {
  const auto [channels, largest] = dice.one_of<std::array<std::uint64_t, 2>>(
      {{3, 512}, {4, 128}, {128, 320}, {256, 192}, {320, 96}, {512, 96}, {1280, 32}});
  const std::uint64_t width = dice.between(largest / 2, largest);
  const std::uint64_t height = dice.between(largest / 2, largest);
  const int window = dice.one_of({1, 3, 3, 3, 5, 7});
  const int stride = dice.one_of({1, 1, 2});
  const int dilation = dice.one_of({1, 1, 1, 2});
  return formatted("im2col/dst={0}/in={1}x{2}x{3}x1/k={4}x{4}/s={5}/p={6}/d={7}", dice.one_of({"f16", "f16", "f32"}),
                   width, height, channels, window, stride, window / 2 * dilation, dilation);
}

// A video VAE.
std::string video_window(Dice& dice) {
  const std::uint64_t width = dice.between(30, 104);
  const std::uint64_t height = dice.between(30, 60);
  const std::uint64_t frames = dice.between(3, 9);
  const int channels = dice.one_of({16, 96, 192, 384});
  return formatted("im2col3d/dst=f16/in={}x{}x{}x{}/k=3x3x3/s={}/p=1/d=1", width, height, frames, channels,
                   dice.one_of({"1", "1", "2x2x1"}));
}

}  // namespace

const std::map<std::string, std::vector<std::string>>& case_lists() {
  static const std::map<std::string, std::vector<std::string>> lists{
      {"ordinary",
       {"add/type=f32/a=4096x1/b=4096x1",
        "add/type=f32/a=4096x512/b=4096x1",
        "add/type=f32/a=512x3072/b=512x3072",
        "add/type=f32/a=3072x128/b=3072x128",
        "add/type=f32/a=3072x128/b=3072x1",
        "add/type=f32/a=8192x128/b=8192x128",
        "add/type=f32/a=8192x8192/b=8192x8192",
        "mul/type=f32/a=8192x8192/b=8192x1",
        "div/type=f32/a=8192x8192/b=8192x8192",
        "add/type=f16/a=8192x8192/b=8192x8192",
        "matmul/a=f16/b=f16/m=4096/n=4096/k=4096",
        "matmul/a=f16/b=f32/m=4096/n=512/k=14336",
        "matmul/a=f32/b=f32/m=4096/n=512/k=14336",
        "matmul/a=f16/b=f32/m=4096/n=1/k=14336",
        "matmul/a=q4_0/b=f32/m=4096/n=512/k=14336",
        "matmul/a=q4_0/b=f32/m=4096/n=1/k=14336",
        "matmul/a=f16/b=f32/m=16/n=2/k=256",
        "im2col/dst=f16/in=64x64x320x1/k=3x3/s=1/p=1/d=1",
        "im2col/dst=f16/in=256x256x256x1/k=3x3/s=1/p=1/d=1",
        "im2col/dst=f32/in=256x256x256x1/k=3x3/s=1/p=1/d=1",
        "im2col3d/dst=f16/in=64x64x16x96/k=3x3x3/s=1/p=1/d=1"}},
      {"large16", {"im2col/dst=f16/in=1024x1024x256x1/k=3x3/s=1/p=1/d=1"}},
      {"large32", {"im2col/dst=f32/in=1024x1024x256x1/k=3x3/s=1/p=1/d=1"}},
      // The operations of inference engines beyond those above.
      {"engines",
       {"matmul/a=q8_0/b=f32/m=4096/n=1/k=14336", "matmul/a=q4_K/b=f32/m=4096/n=1/k=14336",
        "matmul/a=q4_K/b=f32/m=4096/n=4/k=14336", "matmul/a=q4_K/b=f32/m=4096/n=48/k=4096",
        "matmul/a=q8_0/b=f32/m=4096/n=512/k=14336", "matmul/a=q4_K/b=f32/m=4096/n=512/k=14336",
        "matmul/a=bf16/b=f32/m=4096/n=1/k=14336", "matmul/a=bf16/b=f32/m=4096/n=512/k=14336",
        "matmul_id/a=q4_K/b=f32/m=768/n=1/k=2048/experts=128/used=8",
        "matmul_id/a=q4_K/b=f32/m=768/n=512/k=2048/experts=128/used=8",
        "matmul_id/a=f16/b=f32/m=1792/n=128/k=2048/experts=32/used=4",
        "matmul_id/a=q8_0/b=f32/m=760/n=37/k=2080/experts=8/used=8"}},
      // Llama 3 8B and 3.2 1B, Gemma 2 9B, Whisper large and Flux; vocabularies, scores, widths and heads.
      {"attention",
       {"attention/d=128/heads=32/kv_heads=8/n=1/kv=4096/mask=bias",
        "attention/d=128/heads=32/kv_heads=8/n=1/kv=32768/mask=bias",
        "attention/d=128/heads=32/kv_heads=8/n=512/kv=4096/mask=bias",
        "attention/d=64/heads=32/kv_heads=8/n=512/kv=8192/mask=bias",
        "attention/d=256/heads=16/kv_heads=8/n=512/kv=4096/mask=bias",
        "attention/d=64/heads=20/kv_heads=20/n=1500/kv=1500/mask=none",
        "attention/d=128/heads=24/kv_heads=24/n=4352/kv=4352/mask=none", "softmax/a=151936", "softmax/a=4096x512x32",
        "softmax/a=77x4096x8", "rms_norm/a=4096", "rms_norm/a=4096x512", "rms_norm/a=128x32x512"}},
      // Stable Diffusion's UNet and VAE, and ResNet's stem and a late layer.
      {"convolution",
       {"conv2d/w=f16/filters=320/in=64x64x320x1/k=3x3/s=1/p=1/d=1",
        "conv2d/w=f16/filters=1280/in=16x16x1280x2/k=3x3/s=1/p=1/d=1",
        "conv2d/w=f16/filters=512/in=128x128x512x1/k=3x3/s=1/p=1/d=1",
        "conv2d/w=f16/filters=128/in=1024x1024x256x1/k=3x3/s=1/p=1/d=1",
        "conv2d/w=f16/filters=3/in=512x512x128x1/k=3x3/s=1/p=1/d=1",
        "conv2d/w=f32/filters=64/in=224x224x3x1/k=7x7/s=2/p=3/d=1",
        "conv2d/w=f32/filters=1024/in=14x14x256x8/k=1x1/s=1/p=0/d=1"}},
      // Small enough for a software device.
      {"software",
       {"add/type=f32/a=3072x128/b=3072x1", "add/type=f16/a=1024x256/b=1024x256", "matmul/a=f16/b=f32/m=128/n=64/k=256",
        "matmul/a=f16/b=f32/m=512/n=1/k=1024", "matmul/a=q4_0/b=f32/m=512/n=1/k=1024",
        "matmul_id/a=q8_0/b=f32/m=128/n=1/k=256/experts=8/used=2", "im2col/dst=f16/in=32x32x32x1/k=3x3/s=1/p=1/d=1",
        "im2col3d/dst=f16/in=16x16x4x8/k=3x3x3/s=1/p=1/d=1", "attention/d=64/heads=4/kv_heads=2/n=32/kv=256/mask=bias",
        "softmax/a=4096x64", "rms_norm/a=4096x64", "conv2d/w=f16/filters=16/in=32x32x16x1/k=3x3/s=1/p=1/d=1"}},
  };
  return lists;
}

std::vector<std::string> drawn_cases(std::uint32_t seed, std::size_t count) {
  constexpr std::array kDraws{prompt,       image_window, elementwise, generation, video_window,
                              image_window, prompt,       elementwise, generation, image_window};
  Dice dice(seed);
  std::vector<std::string> ids;
  while (ids.size() < count) {
    ids.push_back(Case(kDraws.at(ids.size() % kDraws.size())(dice)).id());
  }
  return ids;
}

}  // namespace vkvet
