#include "bench/kernels/shapes.hpp"

namespace vkvet {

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

}  // namespace vkvet
