#include "bench/kernels/ggml_cases.hpp"

#include "compute/kernels/case.hpp"
#include "compute/kernels/elementwise/elementwise.hpp"
#include "compute/kernels/im2col/im2col.hpp"
#include "compute/kernels/matmul/matmul.hpp"

namespace vkvet {
namespace {

GgmlOperation translate(const Elementwise& problem) {
  static constexpr std::array kNames{"ADD", "MUL", "DIV"};
  const GgmlTensor a{problem.type, problem.a};
  return {kNames.at(static_cast<std::size_t>(problem.operation)), a, {}, {a, {problem.type, problem.b}}};
}

GgmlOperation translate(const Matmul& problem) {
  if (problem.routing) {
    const auto [used, repeats] = *problem.routing;
    return {"MUL_MAT_ID",
            {"f32", {problem.m, used, problem.n}},
            {},
            {{problem.types[0], {problem.k, problem.m, problem.batches}},
             {problem.types[1], {problem.k, used / repeats, problem.n}},
             {"i32", {used, problem.n}}}};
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
  return translate_any_of<Elementwise, Matmul, Im2col>(Case(case_id).problem());
}

}  // namespace vkvet
