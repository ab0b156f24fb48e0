#include "compute/cases/case_template.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/core/error.hpp"
#include "base/os/files.hpp"
#include "base/text/text.hpp"
#include "compute/cases/shader_case.hpp"
#include "compute/cases/spirv/reflection.hpp"

namespace vkvet {
namespace {

using Ordered = nlohmann::ordered_json;

constexpr std::array kSizes{1024, 65536};
constexpr std::uint32_t kUsualWorkgroup = 64;
constexpr int kLargestSeededInteger = 100;  // It fits every type, and is an index into every buffer.
constexpr std::uint64_t kWordBytes = 4;

bool has_any_of(std::string_view name, std::initializer_list<std::string_view> words) {
  return std::ranges::any_of(words, [text = lower_case(name)](auto word) { return matches_glob(word, text); });
}

Ordered likely_value(const BlockValue& value) {
  if (value.type->is_float()) {
    return 1.0;
  }
  if (has_any_of(value.name, {"", "n", "ne", "*count", "*size", "*len", "*length", "*elements", "num*", "total*"})) {
    return "n";
  }
  return has_any_of(value.name, {"*offset*", "*first*", "*start*", "*base*"}) ? 0 : 1;
}

Ordered likely_words(std::span<const BlockValue> values, std::uint64_t bytes) {
  std::vector<Ordered> words((bytes + kWordBytes - 1) / kWordBytes, 0);
  for (const BlockValue& value : values) {
    if (value.type->bytes() == kWordBytes && value.offset < bytes) {
      words[value.offset / kWordBytes] = likely_value(value);
    }
  }
  return words;
}

Ordered buffer_for(const ReflectedBinding& used, std::size_t index) {
  Ordered buffer = used.name.empty() ? Ordered::object() : Ordered{{"name", used.name}};
  if (!used.values.empty()) {
    buffer["values"] = likely_words(used.values, used.fixed_bytes);
    return buffer;
  }
  const std::string before = used.fixed_bytes != 0 ? formatted("{} + ", used.fixed_bytes) : "";
  buffer["bytes"] = used.stride != 0 ? Ordered(formatted("{}{} * n", before, used.stride)) : Ordered(used.fixed_bytes);
  if (used.access.reads && used.type != nullptr) {
    buffer["seed"] = index + 1;
    buffer["type"] = used.type->name;
    if (!used.type->is_float()) {
      buffer["range"] = {0, kLargestSeededInteger};
    }
  }
  return buffer;
}

// A workgroup size that is a constant defaults to 1 unless the source says more.
Reflection reflect_with_usual_workgroup(const reference::Shader& shader, const std::string& entry_point) {
  Reflection plain = reflect_shader(shader, {.entry_point = entry_point});
  for (const ReflectedConstant& constant : plain.constants) {
    Reflection wider =
        reflect_shader(shader, {.entry_point = entry_point, .specialisation = {{constant.id, kUsualWorkgroup}}});
    if (plain.workgroup_size == reference::Extent{1, 1, 1} &&
        wider.workgroup_size == reference::Extent{kUsualWorkgroup, 1, 1}) {
      return wider;
    }
  }
  return plain;
}

class Template {
 public:
  void add_shader(const std::filesystem::path& file, const reference::Shader& shader) {
    const std::vector<std::string> entry_points = compute_entry_points(shader);
    if (entry_points.empty()) {
      throw InputError("has no compute entry point");
    }
    const Reflection reflection = reflect_with_usual_workgroup(shader, entry_points.front());
    if (reflection.uses_other_descriptors) {
      throw InputError("uses a descriptor, such as an image, that a case cannot bind");
    }
    Ordered variant{{"shader", file.filename().string()}};
    if (entry_points.front() != "main") {
      variant["entry_point"] = entry_points.front();
    }
    const std::uint32_t width = reflection.workgroup_size ? reflection.workgroup_size->front() : kUsualWorkgroup;
    variant["grid"] = Ordered::array({formatted("ceil(n / {})", width)});
    for (const ReflectedConstant& constant : reflection.constants) {
      variant["constants"][constant.key()] = default_of(constant);
    }
    add_bindings(reflection, variant);
    add_push_constants(reflection, variant);
    variants_.push_back(std::move(variant));
  }

  // One line for each field, each buffer and each variant.
  std::string text() const {
    Ordered manifest{{"sizes", {{"n", kSizes}}}, {"buffers", buffers_}};
    if (variants_.size() == 1) {
      manifest.update(variants_.front());
    } else {
      manifest["variants"] = variants_;
    }
    std::vector<std::string> lines;
    for (const auto& [key, value] : manifest.items()) {
      const bool is_list = value.is_array() && !value.empty() && value.front().is_object();
      lines.push_back(
          formatted("  \"{}\": {}", key,
                    is_list ? concat("[\n    ", join(texts_of(value), ",\n    "), "\n  ]") : in_one_line(value)));
    }
    return concat("{\n", join(lines, ",\n"), "\n}\n");
  }

 private:
  // NOLINTBEGIN(misc-no-recursion): a template nests four deep.
  static std::vector<std::string> texts_of(const Ordered& parent) {
    std::vector<std::string> texts;
    for (const auto& [key, value] : parent.items()) {
      texts.push_back(parent.is_object() ? concat(in_one_line(key), ": ", in_one_line(value)) : in_one_line(value));
    }
    return texts;
  }

  static std::string in_one_line(const Ordered& value) {
    if (!value.is_structured()) {
      return value.dump(-1, ' ', false, Ordered::error_handler_t::replace);
    }
    return value.is_object() ? concat("{", join(texts_of(value)), "}") : concat("[", join(texts_of(value)), "]");
  }
  // NOLINTEND(misc-no-recursion)

  static Ordered default_of(const ReflectedConstant& constant) {
    const double value = constant.type->value_of(constant.bits);
    if (constant.type->scalar == reference::ScalarType::kBool) {
      return value != 0;
    }
    if (constant.type->is_float()) {
      return constant.type->bytes() > kWordBytes ? value : std::stod(formatted("{}", static_cast<float>(value)));
    }
    return constant.type->is_signed ? Ordered(reference::sign_extended(constant.bits, constant.type->scalar))
                                    : Ordered(constant.bits);
  }

  // Variants share the buffer of one binding, or of one address.
  std::size_t buffer_index(const std::string& place, const std::function<Ordered(std::size_t)>& make) {
    const auto [known, is_new] = index_by_place_.try_emplace(place, buffers_.size());
    if (is_new) {
      buffers_.push_back(make(buffers_.size()));
    }
    return known->second;
  }

  void add_bindings(const Reflection& reflection, Ordered& variant) {
    Ordered bindings = Ordered::array();
    bool is_default = true;
    for (const ReflectedBinding& used : reflection.bindings) {
      for (std::uint64_t element = 0; element < std::clamp<std::uint64_t>(used.descriptors, 1, kMostCaseBindings);
           ++element) {
        const std::size_t index = buffer_index(formatted("{} {} {}", used.set, used.binding, element),
                                               [&](std::size_t next) { return buffer_for(used, next); });
        is_default = is_default && used.set == 0 && element == 0 && used.binding == index;
        bindings.push_back({{"set", used.set}, {"binding", used.binding}, {"buffer", index}});
        if (element != 0) {
          bindings.back()["element"] = element;
        }
      }
    }
    if (!is_default) {
      variant["bindings"] = bindings;
    }
  }

  void add_push_constants(const Reflection& reflection, Ordered& variant) {
    if (std::ranges::any_of(reflection.pushed, &std::string::empty, &BlockValue::name)) {
      variant["push_constants"] = likely_words(reflection.pushed, std::min(reflection.push_bytes, kMostPushBytes));
      return;
    }
    for (const BlockValue& value : reflection.pushed) {
      const auto make = [&](std::size_t next) {
        return Ordered{{"name", value.name}, {"bytes", "4 * n"}, {"seed", next + 1}};
      };
      variant["push_constants"][value.name] =
          value.is_address ? Ordered{{"buffer", buffer_index(value.name, make)}} : likely_value(value);
    }
  }

  Ordered buffers_ = Ordered::array();
  std::map<std::string, std::size_t> index_by_place_;
  std::vector<Ordered> variants_;
};

}  // namespace

std::string case_template(std::span<const std::filesystem::path> shaders) {
  Template written;
  for (const std::filesystem::path& file : shaders) {
    const std::string code = read_file(file, kMostSpirvBytes);
    try {
      written.add_shader(file, reference::Shader(spirv_words(std::as_bytes(std::span(code)))));
    } catch (const InputError& error) {
      throw InputError(concat(printable(file.string()), ": ", error.what()));
    }
  }
  return written.text();
}

}  // namespace vkvet
