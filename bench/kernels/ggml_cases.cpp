#include "bench/kernels/ggml_cases.hpp"

#include <bit>
#include <cmath>

#include "compute/kernels/attention/attention.hpp"
#include "compute/kernels/common/case.hpp"
#include "compute/kernels/conv2d/conv2d.hpp"
#include "compute/kernels/elementwise/elementwise.hpp"
#include "compute/kernels/im2col/im2col.hpp"
#include "compute/kernels/matmul/matmul.hpp"
#include "compute/kernels/normalise/normalise.hpp"

namespace vkvet {
namespace {

GgmlOperation translate(const Elementwise& problem) {
  static constexpr std::array kNames{"ADD", "MUL", "DIV"};
  const GgmlTensor a{problem.type, problem.a};
  return {kNames.at(static_cast<std::size_t>(problem.operation)), a, {}, {a, {problem.type, problem.b}}};
}

GgmlOperation translate_expert_indexed(const Matmul& problem) {
  const auto [used, repeats] = *problem.routing;
  return {"MUL_MAT_ID",
          {"f32", {problem.m, used, problem.n}},
          {},
          {{problem.types[0], {problem.k, problem.m, problem.batches}},
           {"f32", {problem.k, used / repeats, problem.n}},
           {.type = "i32", .shape = {used, problem.n}, .row_pitch = problem.batches}},
          problem.matrices_used() > used};
}

GgmlOperation translate(const Matmul& problem) {
  if (problem.routing) {
    return translate_expert_indexed(problem);
  }
  return {"MUL_MAT",
          {"f32", {problem.m, problem.n, problem.batches}},
          {},
          {{problem.types[0], {problem.k, problem.m, problem.batches}},
           {problem.types[1], {problem.k, problem.n, problem.batches}}}};
}

GgmlOperation translate(const Im2col& problem) {
  const auto& [x, y, z] = problem.shape.axes;
  const std::uint64_t channels = problem.shape.channels;
  const std::uint64_t images = problem.shape.images;
  if (!problem.family.starts_with("im2col3d")) {
    return {"IM2COL",
            {problem.type, {problem.row_length(), x.outputs, y.outputs, images}},
            words(x.stride, y.stride, x.padding, y.padding, x.dilation, y.dilation, true),
            {{"f16", {x.window, y.window, channels}}, {"f32", {x.size, y.size, channels, images}}}};
  }
  return {"IM2COL_3D",
          {problem.type, {problem.row_length(), x.outputs, y.outputs, z.outputs * images}},
          words(x.stride, y.stride, z.stride, x.padding, y.padding, z.padding, x.dilation, y.dilation, z.dilation,
                channels),
          {{"f16", {x.window, y.window, z.window, channels}}, {"f32", {x.size, y.size, z.size, channels * images}}}};
}

GgmlOperation translate(const Conv2d& problem) {
  const auto& [x, y, z] = problem.shape.axes;
  const std::uint64_t channels = problem.shape.channels;
  return {"CONV_2D",
          {"f32", {x.outputs, y.outputs, problem.filters, problem.shape.images}},
          words(x.stride, y.stride, x.padding, y.padding, x.dilation, y.dilation),
          {{problem.weight_type, {x.window, y.window, channels, problem.filters}},
           {"f32", {x.size, y.size, channels, problem.shape.images}}}};
}

// ggml fills the mask itself: with biases, but for a tenth that is hidden and a tenth that is zero. Against our other
// masks it would have more to do than we have.
std::optional<GgmlOperation> translate(const Attention& problem) {
  constexpr std::uint32_t kSumsInF32 = 10;  // GGML_PREC_F32.
  const auto scale = std::bit_cast<std::uint32_t>(1 / std::sqrt(static_cast<float>(problem.d)));
  const GgmlTensor queries{"f32", {problem.d, problem.n, problem.heads, problem.batches}};
  const GgmlTensor keys{"f16", {problem.d, problem.kv, problem.kv_heads, problem.batches}};
  const GgmlTensor values{"f16", {problem.dv, problem.kv, problem.kv_heads, problem.batches}};
  GgmlOperation operation{"FLASH_ATTN_EXT",
                          {"f32", {problem.dv, problem.heads, problem.n, problem.batches}},
                          {scale, 0, 0, kSumsInF32},
                          {queries, keys, values}};
  if (problem.mask == "bias") {
    operation.sources.push_back({"f16", {problem.kv, problem.n, 1, problem.batches}});
  }
  if (problem.has_sinks) {
    operation.sources.push_back({"f32", {problem.heads}});
  }
  // A test file cannot leave out the mask and still name the sinks that follow it.
  const bool has_peer = problem.mask == "bias" || (problem.mask == "none" && !problem.has_sinks);
  return has_peer ? std::optional(operation) : std::nullopt;
}

GgmlOperation translate(const Normalise& problem) {
  const GgmlTensor a{"f32", problem.shape};
  const float scale_or_epsilon = problem.is_softmax() ? 1 : Normalise::kEpsilon;
  return {problem.is_softmax() ? "SOFT_MAX" : "RMS_NORM", a, {std::bit_cast<std::uint32_t>(scale_or_epsilon), 0}, {a}};
}

template <class... Problems>
std::optional<GgmlOperation> translate_any_of(const Problem& problem) {
  std::optional<GgmlOperation> operation;
  const auto try_as = [&]<class Known>(const Known* known) {
    if (known != nullptr) {
      operation = translate(*known);
    }
  };
  (try_as(dynamic_cast<const Problems*>(&problem)), ...);
  return operation;
}

}  // namespace

std::optional<GgmlOperation> ggml_operation(const std::string& case_id) {
  return translate_any_of<Elementwise, Matmul, Im2col, Conv2d, Attention, Normalise>(Case(case_id).problem());
}

}  // namespace vkvet
