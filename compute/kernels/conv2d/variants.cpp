#include "base/text/text.hpp"
#include "compute/kernels/conv2d/conv2d.hpp"
#include "compute/kernels/matmul/planning/product_plan.hpp"

namespace vkvet {
namespace {

struct Planes {
  std::uint64_t width;
  std::uint64_t height;
  std::uint64_t padding_x;
  std::uint64_t padding_y;
  std::uint64_t count;  // Of each channel.
};

// Copies an input to padded f16 with the channels fastest, so that a tap's channels can be loaded as vectors.
std::size_t interleaved(Plan& plan, const Conv2d& problem, Conv2d::Input input, const Planes& planes,
                        std::uint32_t terms) {
  const std::uint64_t places =
      (planes.width + 2 * planes.padding_x) * (planes.height + 2 * planes.padding_y) * planes.count;
  const std::uint64_t vectors = ceil_div(problem.shape.channels, 8);
  const std::size_t copy = plan.add_scratch(places * vectors * terms * 16);
  const std::string type = input == Conv2d::kImages ? "f32" : problem.weight_type;
  Program program{.shader = "conv2d/interleave." + type, .lanes = kCopyLanes};
  program.specialise({{"TERMS", terms}});
  plan.add({.program = program,
            .slices = {plan.add(problem.whole_input(input)), copy},
            .arguments =
                words(planes.width, planes.height, planes.padding_x, planes.padding_y, problem.shape.channels, places),
            .groups = ceil_div(places, kCopyLanes / 4) * ceil_div(vectors, 4),
            .stage = kPrepare});
  return copy;
}

void specialise_windows(Program& program, const SlidingWindow& shape) {
  const auto& [x, y, z] = shape.axes;
  program.specialise({{"SIZE_X", x.size},
                      {"WINDOW_X", x.window},
                      {"OUTPUTS_X", x.outputs},
                      {"STRIDE_X", x.stride},
                      {"PADDING_X", x.padding},
                      {"DILATION_X", x.dilation},
                      {"SIZE_Y", y.size},
                      {"WINDOW_Y", y.window},
                      {"OUTPUTS_Y", y.outputs},
                      {"STRIDE_Y", y.stride},
                      {"PADDING_Y", y.padding},
                      {"DILATION_Y", y.dilation},
                      {"CHANNELS", shape.channels}});
}

// Copies every window to a row of f16, as im2col does.
std::size_t gathered_windows(Plan& plan, const Conv2d& problem, std::uint64_t row_length, std::uint32_t terms) {
  constexpr std::uint64_t kPairsInLane = 4;
  const std::uint64_t pairs = problem.shape.images * problem.shape.image_positions * row_length / 2;
  const std::size_t rows = plan.add_scratch(pairs * terms * 4);
  Program program{.shader = "conv2d/gather", .lanes = kCopyLanes};
  specialise_windows(program, problem.shape);
  program.specialise({{"TERMS", terms}});
  plan.add({.program = program,
            .slices = {plan.add(problem.whole_input(Conv2d::kImages)), rows},
            .arguments = words(pairs),
            .groups = ceil_div(pairs, kCopyLanes * kPairsInLane),
            .stage = kPrepare});
  return rows;
}

// The same variant under another name, with a flag in every tuning.
Variant with_flag(Variant variant, const std::string& flag) {
  variant.name += "_" + flag;
  for (Tuning& tuning : variant.tunings) {
    tuning[flag] = 1;
  }
  return variant;
}

}  // namespace

Plan Conv2d::plan(const Capabilities& capabilities, OperandForms operands, Program program,
                  const Tuning& tuning) const {
  Plan plan;
  ProductPart part{.result = whole_output(),
                   .rows_of_a = {0, shape.image_positions},
                   .rows_of_b = filters,
                   .k = shape.taps * shape.channels,
                   .batches = shape.images,
                   .batches_share_b = true};
  // Interleaving pads the channels to 8, so that most of a split product of fewer would be padding.
  const bool splits = operands.terms != 1;
  if (tuning.contains("gathered") || (splits && shape.channels < 8)) {
    OperandPlanner weights(*product_, operands, plan);
    part.k = weights.k();
    part.a = gathered_windows(plan, *this, part.k, operands.terms);
    part.b = weights.prepared(kWeights, {0, filters});
    add_product(plan, program, tuning, part, chunk_bytes(capabilities));
    return plan;
  }

  const bool scalar = operands.a == OperandForm::kAsGiven;
  program.shader = scalar ? "matmul/portable/tiles.windows." + weight_type
                          : formatted("matmul/cooperative/coopmat.windows.{}", splits ? "split" : "f32");
  specialise_windows(program, shape);
  if (tuning.contains("direct")) {
    const bool weights_as_floats = weight_type == "f32" || part.k % 8 != 0;
    program.specialise(
        {{"DIRECT", inputs[kWeights].element_bytes}, {"A_PARTS", 2}, {"B_PARTS", weights_as_floats ? 2 : 1}});
  }
  if (scalar || tuning.contains("direct")) {
    part.a = plan.add(whole_input(kImages));
    part.b = plan.add(whole_input(kWeights));
  } else {
    const auto& [x, y, z] = shape.axes;
    part.a = interleaved(plan, *this, kImages, {x.size, y.size, x.padding, y.padding, shape.images}, operands.terms);
    part.b = interleaved(plan, *this, kWeights, {x.window, y.window, 0, 0, filters}, operands.terms);
    part.k = shape.taps * round_up(shape.channels, 8);
  }
  add_product(plan, program, tuning, part, chunk_bytes(capabilities));
  return plan;
}

// The product's variants whose shaders can gather windows, and which sum in f32.
std::vector<Variant> Conv2d::variants(const Capabilities& capabilities) const {
  std::vector<Variant> all = product_->variants(capabilities);
  std::erase_if(all, [](const Variant& variant) {
    return variant.name != "portable" && variant.name != "coopmat" && variant.name != "coopmat_split" &&
           !variant.name.starts_with("coopmat_sg");
  });
  if (all.size() > 1) {
    const Variant cooperative = all[1];
    all.push_back(with_flag(cooperative, "direct"));
    all.push_back(with_flag(cooperative, "gathered"));
  }
  return all;
}

}  // namespace vkvet
