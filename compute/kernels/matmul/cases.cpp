#include "compute/kernels/matmul/cases.hpp"

#include "base/text/text.hpp"

namespace vkvet {
namespace {

using Priority = CalibrationGrid::Priority;

struct Weights {
  std::uint64_t m;
  std::uint64_t k;
};

void add_products(std::vector<std::string>& cases, std::string_view types, Weights weights,
                  std::initializer_list<std::uint64_t> tokens) {
  for (const std::uint64_t n : tokens) {
    cases.push_back(formatted("{}/m={}/n={}/k={}", types, weights.m, n, weights.k));
  }
}

// Few values of k, since a mat-vec is compiled for each.
constexpr Weights kSmallEncoder{768, 768};
constexpr Weights kKeyProjection{768, 2048};
constexpr Weights kSmallModel{1024, 2048};
constexpr Weights kProjection{4096, 4096};
constexpr Weights kFeedForwardUp{12288, 2048};
constexpr Weights kFeedForwardDown{4096, 13312};
constexpr Weights kWithinTheCache{8192, 4096};
constexpr Weights kBeyondTheCache{24576, 4096};
constexpr Weights kWideLayer{16384, 4096};
constexpr Weights kLargestLayer{57344, 4096};  // As many weights as in a layer of a model with 70 billion.
constexpr Weights kVocabulary{262144, 2560};

// One token, small batches and prompts.
CalibrationGrid weights_grid(std::string_view types, Weights largest, Priority priority) {
  CalibrationGrid grid{.priority = priority};
  add_products(grid.cases, types, kSmallEncoder, {16, 1024});
  add_products(grid.cases, types, kKeyProjection, {1, 4});
  add_products(grid.cases, types, kSmallModel, {128});
  add_products(grid.cases, types, kProjection, {4, 16, 64, 256, 1024});
  add_products(grid.cases, types, kWithinTheCache, {1});
  add_products(grid.cases, types, kFeedForwardDown, {1});
  add_products(grid.cases, types, kBeyondTheCache, {1});
  add_products(grid.largest, types, largest, {8});
  add_products(grid.largest, types, kWideLayer, {4096});
  return grid;
}

CalibrationGrid detailed_grid(std::string_view types) {
  CalibrationGrid grid{.priority = Priority::kDetail};
  add_products(grid.cases, types, kSmallModel, {32, 512, 2048});
  add_products(grid.cases, types, kProjection, {1, 8, 128});
  add_products(grid.cases, types, kFeedForwardUp, {1, 4});
  return grid;
}

// For types that few models have their weights in.
CalibrationGrid coarse_grid(std::string_view types) {
  CalibrationGrid grid{.priority = Priority::kRare};
  add_products(grid.cases, types, kSmallModel, {128});
  add_products(grid.cases, types, kProjection, {1, 4, 16, 64, 1024});
  add_products(grid.largest, types, kWideLayer, {8, 4096});
  return grid;
}

CalibrationGrid software_grid(std::string_view types, Priority priority) {
  CalibrationGrid grid{.priority = priority};
  add_products(grid.cases, types, {512, 512}, {1, 4, 16, 32, 96});
  add_products(grid.largest, types, {4096, 2048}, {16});
  return grid;
}

std::vector<CalibrationGrid> matmul_grids(bool software_device) {
  struct Family {
    std::string_view types;
    Weights largest;
    Priority priority;
  };
  // A vocabulary is mostly kept in a wider type than the other weights.
  constexpr Family kFamilies[] = {
      {"a=q4_K/b=f32", kLargestLayer, Priority::kLeading}, {"a=f16/b=f32", kVocabulary, Priority::kLeading},
      {"a=q6_K/b=f32", kVocabulary, Priority::kCommon},    {"a=q8_0/b=f32", kVocabulary, Priority::kCommon},
      {"a=q4_0/b=f32", kLargestLayer, Priority::kCommon},  {"a=q5_K/b=f32", kLargestLayer, Priority::kCommon}};
  std::vector<CalibrationGrid> grids;
  for (const auto& [types, largest, priority] : kFamilies) {
    if (software_device) {
      grids.push_back(software_grid(types, priority));
    } else {
      grids.push_back(weights_grid(types, largest, priority));
      grids.push_back(detailed_grid(types));
    }
  }
  if (!software_device) {
    for (const char* types : {"a=bf16/b=f32", "a=f16/b=f16", "a=f32/b=f32", "a=mxfp4/b=f32"}) {
      grids.push_back(coarse_grid(types));
    }
  }
  return grids;
}

CalibrationGrid expert_grid(std::string_view type, Priority priority, bool software_device) {
  const auto product = [&](Weights weights, std::uint64_t n, std::uint64_t experts, std::uint64_t used) {
    return formatted("a={}/b=f32/m={}/n={}/k={}/experts={}/used={}", type, weights.m, n, weights.k, experts, used);
  };
  if (software_device) {
    return {.cases = {product({256, 256}, 1, 8, 4), product({256, 256}, 6, 8, 4), product({256, 256}, 48, 8, 4)},
            .largest = {product({512, 256}, 256, 128, 1)},
            .priority = priority == Priority::kRare ? priority : Priority::kCommon};
  }
  CalibrationGrid grid{.priority = priority};
  // An expert's share of the tokens varies, so its mean is kept off the widths of tiles, where it would straddle one.
  for (const std::uint64_t n : {1, 24, 96, 320}) {
    grid.cases.push_back(product(kSmallModel, n, 16, 8));
  }
  // Large experts, with one row and with two or so: about where a mat-vec stops paying.
  for (const std::uint64_t n : {1, 4}) {
    grid.cases.push_back(product(kProjection, n, 8, 4));
  }
  // Many tokens, and yet so few rows an expert that the mat-vecs are offered too.
  grid.largest = {product({1792, 2048}, 2048, 128, 1)};
  return grid;
}

std::vector<CalibrationGrid> expert_grids(bool software_device) {
  std::vector grids{expert_grid("q4_K", Priority::kLeading, software_device)};
  for (const char* type : {"q6_K", "q8_0", "mxfp4"}) {
    grids.push_back(expert_grid(type, Priority::kCommon, software_device));
  }
  for (const char* type : {"f16", "q4_0", "q5_K"}) {
    grids.push_back(expert_grid(type, Priority::kRare, software_device));
  }
  return grids;
}

}  // namespace

void add_matmul_cases(Kernel& kernel) {
  kernel.quick = {"a=f16/b=f32/m=16/n=1/k=256", "a=f16/b=f32/m=16/n=2/k=256", "a=f16/b=f16/m=256/n=256/k=256",
                  "a=f32/b=f32/m=67/n=45/k=131/batch=2", "a=q4_0/b=f32/m=35/n=2/k=288"};
  kernel.standard = {
      // Awkward shapes of every type.
      "a=f16/b=f16/m=257/n=131/k=1001", "a=f16/b=f32/m=1000/n=77/k=776/batch=3", "a=f16/b=f16/m=1024/n=1/k=1024",
      "a=bf16/b=f32/m=257/n=131/k=1001", "a=q8_0/b=f32/m=257/n=9/k=992", "a=q4_K/b=f32/m=257/n=9/k=1280",
      "a=q5_K/b=f32/m=257/n=9/k=1280", "a=q6_K/b=f32/m=257/n=9/k=1280", "a=mxfp4/b=f32/m=257/n=9/k=992",
      // Every variant on large cases, whose times say whether a feature is slow.
      "a=f16/b=f32/m=4096/n=1/k=14336", "a=f16/b=f32/m=4096/n=512/k=4096", "a=f16/b=f16/m=4096/n=4096/k=4096",
      "a=q4_0/b=f32/m=4096/n=1/k=14336", "a=q4_0/b=f32/m=4096/n=512/k=14336",
      // An operand of over 4 GiB.
      "a=f16/b=f16/m=512/n=262144/k=9216"};
  // Each number of columns has its own path through a mat-vec.
  add_products(kernel.standard, "a=f16/b=f32", {16, 256}, {3, 4, 5, 6, 7, 8, 9});
  kernel.calibration = matmul_grids;
}

void add_expert_indexed_cases(Kernel& kernel) {
  kernel.quick = {"a=f16/b=f32/m=50/n=35/k=72/experts=4/used=2"};
  kernel.standard = {"a=q4_K/b=f32/m=768/n=1/k=2048/experts=32/used=8/broadcast=1",
                     "a=q4_K/b=f32/m=760/n=129/k=2048/experts=32/used=8/broadcast=1"};
  kernel.calibration = expert_grids;
}

}  // namespace vkvet
