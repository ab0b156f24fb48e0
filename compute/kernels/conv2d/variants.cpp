#include "base/text/text.hpp"
#include "compute/kernels/conv2d/conv2d.hpp"
#include "compute/kernels/matmul/planning/product_plan.hpp"

namespace vkvet {
namespace {

// The constants of windows.glsl come after those of any product.
constexpr std::size_t kFirstWindowConstant = 16;
// The id of A_PARTS in coopmat.comp, which B_PARTS follows.
constexpr std::size_t kPartsConstant = 10;

struct Planes {
  std::uint64_t width;
  std::uint64_t height;
  std::uint64_t padding_x;
  std::uint64_t padding_y;
  std::uint64_t count;  // Of each channel.
};

// Copies an input to padded f16 with the channels fastest, so that a tap's channels can be loaded as vectors.
std::size_t interleaved(Plan& plan, const Conv2d& problem, Conv2d::Input input, const Planes& planes) {
  const std::uint64_t places =
      (planes.width + 2 * planes.padding_x) * (planes.height + 2 * planes.padding_y) * planes.count;
  const std::uint64_t vectors = ceil_div(problem.shape.channels, 8);
  const std::size_t copy = plan.add_scratch(places * vectors * 16);
  plan.add({{"conv2d/interleave." + (input == Conv2d::kImages ? "f32" : problem.weight_type), kCopyLanes},
            {plan.add(problem.whole_input(input)), copy},
            words(planes.width, planes.height, planes.padding_x, planes.padding_y, problem.shape.channels, places),
            ceil_div(places, kCopyLanes / 4) * ceil_div(vectors, 4),
            kPrepare});
  return copy;
}

// A tile that the filters would not half fill is not worth compiling, unless it is the first choice.
void drop_wide_tiles(std::vector<Tuning>& tunings, std::uint64_t filters) {
  if (!tunings.empty() && tunings.front().contains("tile_n")) {
    const std::uint64_t widest = std::max<std::uint64_t>(2 * filters - 1, tunings.front().at("tile_n"));
    std::erase_if(tunings, [&](const Tuning& tuning) { return tuning.at("tile_n") > widest; });
  }
}

}  // namespace

Plan Conv2d::plan(const Capabilities& capabilities, OperandForms operands, Program program,
                  const Tuning& tuning) const {
  const auto& [x, y, z] = shape.axes;
  program.constants.resize(kFirstWindowConstant - 1);
  for (const auto& [size, window, outputs, stride, padding, dilation] : {x, y}) {
    program.constants.insert(program.constants.end(), {size, window, outputs, stride, padding, dilation});
  }
  program.constants.push_back(static_cast<std::uint32_t>(shape.channels));

  Plan plan;
  ProductPart part{.result = whole_output(),
                   .rows_of_a = {0, shape.image_positions},
                   .rows_of_b = filters,
                   .batches = shape.images,
                   .batches_share_b = true};
  const bool scalar = operands.a == OperandForm::kAsGiven;
  program.shader = scalar ? "matmul/portable/tiles.windows." + weight_type : "matmul/cooperative/coopmat.windows.f32";
  if (scalar || tuning.contains("direct")) {
    program.constants.push_back(inputs[kWeights].element_bytes);
    if (!scalar) {
      program.constants.at(kPartsConstant - 1) = 2;
      program.constants.at(kPartsConstant) = weight_type == "f32" || shape.taps * shape.channels % 8 != 0 ? 2 : 1;
    }
    part.a = plan.add(whole_input(kImages));
    part.b = plan.add(whole_input(kWeights));
    part.k = shape.taps * shape.channels;
  } else {
    part.a = interleaved(plan, *this, kImages, {x.size, y.size, x.padding, y.padding, shape.images});
    part.b = interleaved(plan, *this, kWeights, {x.window, y.window, 0, 0, filters});
    part.k = shape.taps * round_up(shape.channels, 8);
  }
  add_product(plan, program, tuning, part, chunk_bytes(capabilities));
  return plan;
}

// The product's variants whose shaders can gather windows, and which sum in f32.
std::vector<Variant> Conv2d::variants(const Capabilities& capabilities) const {
  std::vector<Variant> all = product_->variants(capabilities);
  std::erase_if(all, [](const Variant& variant) {
    return variant.name != "portable" && variant.name != "coopmat" && !variant.name.starts_with("coopmat_sg");
  });
  for (Variant& variant : all) {
    drop_wide_tiles(variant.tunings, filters);
  }
  if (all.size() > 1) {
    Variant direct = all[1];
    direct.name += "_direct";
    std::ranges::for_each(direct.tunings, [](Tuning& tuning) { tuning["direct"] = 1; });
    all.push_back(std::move(direct));
  }
  return all;
}

}  // namespace vkvet
