#include "engines/ggml/test_ids.hpp"

#include <algorithm>
#include <charconv>
#include <map>
#include <vector>

#include "base/text/text.hpp"

namespace vkvet {
namespace {

using Shape = std::vector<std::uint64_t>;

// "type=f32,ne=[10,5,4,3]" by name. Whatever is asked for and is missing or malformed makes them incomplete.
class Parameters {
 public:
  explicit Parameters(std::string_view text) {
    while (text.find('=') != std::string_view::npos) {
      const std::string_view name = text.substr(0, text.find('='));
      text.remove_prefix(name.size() + 1);
      const std::string_view value = text.substr(0, text.find(',', text.starts_with('[') ? text.find(']') : 0));
      values_[name] = value;
      text.remove_prefix(std::min(value.size() + 1, text.size()));
    }
  }

  std::string_view text(std::string_view name) {
    const auto found = values_.find(name);
    require(found != values_.end());
    return found != values_.end() ? found->second : "";
  }

  // Each number is below 2^32, so that the product of two cannot overflow.
  Shape shape(std::string_view name, std::size_t axes) {
    std::string_view list = text(name);
    if (list.starts_with('[') && list.ends_with(']')) {
      list = list.substr(1, list.size() - 2);
    }
    Shape numbers;
    for (const std::string_view digits : split(list, ',')) {
      std::uint32_t number = 0;
      require(std::from_chars(std::to_address(digits.begin()), std::to_address(digits.end()), number).ec ==
              std::errc());
      numbers.push_back(number);
    }
    require(numbers.size() == axes);
    numbers.resize(axes);
    return numbers;
  }

  // s0, s1 and so on.
  Shape per_axis(std::string_view letter, std::size_t axes) {
    Shape numbers;
    for (std::size_t axis = 0; axis < axes; ++axis) {
      numbers.push_back(shape(formatted("{}{}", letter, axis), 1).front());
    }
    return numbers;
  }

  // For the parameters that only some versions of ggml print.
  void require_if_present(std::string_view name, std::string_view value) {
    require(!values_.contains(name) || values_.at(name) == value);
  }

  void require(bool holds) { expressible_ = expressible_ && holds; }
  bool expressible() const { return expressible_; }

 private:
  std::map<std::string_view, std::string_view> values_;
  bool expressible_ = true;
};

std::string spell(const Shape& shape) {
  std::vector<std::string> numbers(shape.size());
  std::ranges::transform(shape, numbers.begin(), [](std::uint64_t number) { return std::to_string(number); });
  return join(numbers, "x");
}

std::string spell_tensor(Shape shape) {
  while (shape.size() > 1 && shape.back() == 1) {
    shape.pop_back();
  }
  return spell(shape);
}

std::string spell_per_axis(const Shape& shape) {
  return std::ranges::min(shape) == std::ranges::max(shape) ? spell({shape.front()}) : spell(shape);
}

std::string window(const Shape& stride, const Shape& padding, const Shape& dilation) {
  return formatted("s={}/p={}/d={}", spell_per_axis(stride), spell_per_axis(padding), spell_per_axis(dilation));
}

std::string elementwise(std::string_view kernel, Parameters& parameters) {
  const std::string_view type = parameters.text("type");
  parameters.require_if_present("type_b", type);
  parameters.require_if_present("nf", "1");
  const Shape b = parameters.shape("ne", 4);
  Shape a = parameters.shape("nr", 4);
  std::ranges::transform(a, b, a.begin(), std::multiplies());
  return formatted("{}/type={}/a={}/b={}", kernel, type, spell_tensor(a), spell_tensor(b));
}

std::string matmul(Parameters& parameters) {
  parameters.require_if_present("nr", "[1,1]");
  parameters.require_if_present("per", "[0,1,2,3]");
  parameters.require_if_present("o", "1");
  const Shape batches = parameters.shape("bs", 2);
  const std::uint64_t batch = batches[0] * batches[1];
  return formatted("matmul/a={}/b={}/m={}/n={}/k={}{}", parameters.text("type_a"), parameters.text("type_b"),
                   parameters.text("m"), parameters.text("n"), parameters.text("k"),
                   batch == 1 ? "" : formatted("/batch={}", batch));
}

std::string matmul_id(Parameters& parameters) {
  // Only its fusions with a following operation have these.
  parameters.require_if_present("o", "1");
  parameters.require_if_present("mul", "0");
  return formatted("matmul_id/a={}/b={}/m={}/n={}/k={}/experts={}/used={}{}", parameters.text("type_a"),
                   parameters.text("type_b"), parameters.text("m"), parameters.text("n"), parameters.text("k"),
                   parameters.text("n_mats"), parameters.text("n_used"),
                   parameters.text("b") == "0" ? "" : "/broadcast=1");
}

std::string im2col(Parameters& parameters) {
  Shape in = parameters.shape("ne_input", 4);
  Shape kernel = parameters.shape("ne_kernel", 4);
  Shape stride = parameters.per_axis("s", 2);
  Shape padding = parameters.per_axis("p", 2);
  Shape dilation = parameters.per_axis("d", 2);
  kernel.resize(2);
  if (parameters.text("is_2D") == "0") {  // A 1D im2col is a 2D one over a single row.
    in = {in[0], 1, in[1], in[2]};
    kernel[1] = stride[1] = dilation[1] = 1;
    padding[1] = 0;
  }
  return formatted("im2col/dst={}/in={}/k={}/{}", parameters.text("dst_type"), spell(in), spell(kernel),
                   window(stride, padding, dilation));
}

std::string im2col3d(Parameters& parameters) {
  Shape in = parameters.shape("ne_input", 4);
  Shape kernel = parameters.shape("ne_kernel", 4);
  kernel.resize(3);
  // ggml folds the batch into the channels' axis.
  const std::uint64_t channels = parameters.shape("IC", 1).front();
  parameters.require(channels > 0 && in[3] % channels == 0);
  if (parameters.expressible() && in[3] != channels) {
    in.push_back(in[3] / channels);
    in[3] = channels;
  }
  return formatted("im2col3d/dst={}/in={}/k={}/{}", parameters.text("dst_type"), spell(in), spell(kernel),
                   window(parameters.per_axis("s", 3), parameters.per_axis("p", 3), parameters.per_axis("d", 3)));
}

std::string conv2d(Parameters& parameters) {
  parameters.require_if_present("cwhn", "0");
  const Shape kernel = parameters.shape("ne_kernel", 4);
  return formatted(
      "conv2d/w={}/filters={}/in={}/k={}/{}", parameters.text("type_kernel"), kernel[3],
      spell(parameters.shape("ne_input", 4)), spell({kernel[0], kernel[1]}),
      window(parameters.per_axis("stride", 2), parameters.per_axis("padding", 2), parameters.per_axis("dilation", 2)));
}

// The stride between heads of a key cache (kv_view) changes no more than an offset, so it is let through.
std::string attention(Parameters& parameters) {
  for (const std::string_view type : {"type_KV", "type_K", "type_V"}) {
    parameters.require_if_present(type, "f16");
  }
  parameters.require_if_present("prec", "f32");
  parameters.require_if_present("permute", "[0,1,2,3]");
  parameters.require_if_present("logit_softcap", "0.000000");
  parameters.require_if_present("v_is_view_of_k", "0");
  const std::uint64_t d = parameters.shape("hsk", 1).front();
  parameters.require(d % 8 == 0 && d <= 256 && parameters.text("hsv") == parameters.text("hsk"));
  const std::uint64_t kv_heads = parameters.shape("nh", 1).front();
  const Shape repeats = parameters.shape("nr23", 2);
  return formatted("attention/d={}/heads={}/kv_heads={}/n={}/kv={}/mask={}{}", d, kv_heads * repeats[0], kv_heads,
                   parameters.text("nb"), parameters.text("kv"), parameters.text("mask") == "0" ? "none" : "bias",
                   repeats[1] == 1 ? "" : formatted("/batch={}", repeats[1]));
}

std::string normalise(std::string_view kernel, Parameters& parameters) {
  parameters.require(parameters.text("type") == "f32");
  parameters.require_if_present("mask", "0");
  parameters.require_if_present("nr23", "[1,1]");
  parameters.require_if_present("scale", "1.000000");
  parameters.require_if_present("eps", "0.000001");
  parameters.require_if_present("inplace", "0");
  return formatted("{}/a={}", kernel, spell_tensor(parameters.shape("ne", 4)));
}

}  // namespace

std::optional<std::string> equivalent_case(const GgmlTest& test) {
  static const std::map<std::string_view, std::string_view> kElementwise{
      {"ADD", "add"}, {"MUL", "mul"}, {"DIV", "div"}};
  Parameters parameters(test.params);
  for (const std::string_view view : {"v", "k_v", "m_v", "pad", "offset_a", "perm1", "src_overlap", "sinks"}) {
    parameters.require_if_present(view, "0");
  }
  parameters.require_if_present("type_input", "f32");
  parameters.require_if_present("max_bias", "0.000000");
  std::string id;
  if (kElementwise.contains(test.op)) {
    id = elementwise(kElementwise.at(test.op), parameters);
  } else if (test.op == "MUL_MAT") {
    id = matmul(parameters);
  } else if (test.op == "MUL_MAT_ID") {
    id = matmul_id(parameters);
  } else if (test.op == "IM2COL") {
    id = im2col(parameters);
  } else if (test.op == "IM2COL_3D") {
    id = im2col3d(parameters);
  } else if (test.op == "CONV_2D") {
    id = conv2d(parameters);
  } else if (test.op == "FLASH_ATTN_EXT") {
    id = attention(parameters);
  } else if (test.op == "SOFT_MAX" || test.op == "RMS_NORM") {
    id = normalise(test.op == "SOFT_MAX" ? "softmax" : "rms_norm", parameters);
  }
  return parameters.expressible() && !id.empty() ? std::optional(id) : std::nullopt;
}

}  // namespace vkvet
