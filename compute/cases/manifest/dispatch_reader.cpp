#include "compute/cases/manifest/dispatch_reader.hpp"

#include <algorithm>
#include <charconv>
#include <cstring>
#include <nlohmann/json.hpp>
#include <ranges>
#include <set>

#include "base/text/text.hpp"
#include "compute/cases/shader_case.hpp"

namespace vkvet {
namespace {

constexpr std::uint64_t kMostSet = 31;
constexpr std::uint64_t kMostBindingNumber = 65535;
constexpr std::uint64_t kLargestSubgroup = 128;
constexpr std::uint32_t kWordBytes = sizeof(std::uint32_t);

constexpr auto kBindingFields =
    std::to_array<std::string_view>({"set", "binding", "element", "buffer", "offset", "bytes"});

class DispatchReader {
 public:
  DispatchReader(VariantFields fields, const SizeParameters& parameters, std::span<const CaseBuffer> buffers,
                 const Reflection* reflection)
      : fields_(std::move(fields)), parameters_(&parameters), buffers_(buffers), reflection_(reflection) {}

  reference::Dispatch read() && {
    dispatch_.entry_point = fields_["entry_point"].text("main");
    for (const CaseBuffer& buffer : buffers_) {
      dispatch_.buffers.push_back({.device_address = buffer.address});
    }
    read_grid();
    read_pipeline_flags();
    read_constants(fields_.of_case["constants"], &fields_.of_case.json() == &fields_.own.json());
    read_constants(fields_.own["constants"], true);
    const ManifestField pushed = fields_["push_constants"];
    pushed.json().is_object() ? read_named_push_constants(pushed) : read_push_constant_words(pushed);
    read_bindings();
    return std::move(dispatch_);
  }

 private:
  std::uint32_t word(const ManifestField& field, std::uint64_t most, std::optional<std::uint64_t> fallback = {}) const {
    return static_cast<std::uint32_t>(field.whole(*parameters_, most, fallback));
  }

  std::size_t buffer_index(const ManifestField& field) const {
    const std::size_t index = word(field, UINT32_MAX);
    field.require(index < buffers_.size(), "must be an index into /buffers");
    return index;
  }

  void read_grid() {
    const std::vector<ManifestField> counts = fields_["grid"].items(dispatch_.grid.size());
    fields_["grid"].require(!counts.empty(), "must have 1 to 3 numbers");
    std::ranges::transform(counts, dispatch_.grid.begin(), [&](const auto& count) { return word(count, UINT32_MAX); });
    if (std::ranges::count(dispatch_.grid, 0) > 0) {
      dispatch_.grid = {};
    }
  }

  void read_pipeline_flags() {
    constexpr auto kMostRobustness = static_cast<std::uint64_t>(reference::Robustness::kBufferAccess2);
    const std::uint32_t size = word(fields_["subgroup_size"], kLargestSubgroup, 0);
    fields_["subgroup_size"].require(size == 0 || std::has_single_bit(size), "must be a power of two");
    dispatch_.required_subgroup_size = size;
    dispatch_.allows_varying_subgroup_size = fields_["subgroup_size_may_vary"].flag() && size == 0;
    dispatch_.requires_full_subgroups = fields_["full_subgroups"].flag();
    dispatch_.robustness = static_cast<reference::Robustness>(word(fields_["robustness"], kMostRobustness, 0));
  }

  std::span<const ReflectedConstant> declared_constants() const {
    return reflection_ != nullptr ? reflection_->constants : std::span<const ReflectedConstant>();
  }

  // As in Vulkan, an id that the shader lacks has no effect.
  void read_constant_by_id(std::uint32_t id, const ManifestField& field) {
    const auto declared = std::ranges::find(declared_constants(), id, &ReflectedConstant::id);
    const NumberType* type = declared != declared_constants().end() ? declared->type : nullptr;
    const NumberType& float_type = type != nullptr && type->is_float() ? *type : *find_number_type("f32");
    const bool is_wide = type == nullptr || type->bytes() > kWordBytes;
    dispatch_.specialisation[id] =
        field.raw_bits(*parameters_, float_type, is_wide ? sizeof(std::uint64_t) : kWordBytes);
  }

  // The case's own constants may be meant for other variants.
  void read_constants(const ManifestField& constants, bool must_all_exist) {
    for (const ManifestField& field : constants.members()) {
      const std::string& key = field.key();
      std::uint32_t id = 0;
      const auto [end, error] = std::from_chars(key.data(), key.data() + key.size(), id);
      const auto named = std::ranges::find(declared_constants(), key, &ReflectedConstant::name);
      if (error == std::errc() && end == key.data() + key.size()) {
        read_constant_by_id(id, field);
      } else if (!key.empty() && named != declared_constants().end()) {
        dispatch_.specialisation[named->id] = field.bits(*parameters_, *named->type);
      } else if (must_all_exist && reflection_ != nullptr) {
        const auto keys = declared_constants() | std::views::transform(&ReflectedConstant::key);
        field.refuse(
            concat("is no constant_id, and no name of one; the shader has ", keys.empty() ? "none" : join(keys)));
      }
    }
  }

  void push(std::uint64_t offset, std::uint64_t bits, std::uint32_t bytes) {
    dispatch_.push_constants.resize(std::max<std::size_t>(dispatch_.push_constants.size(), offset + bytes));
    std::memcpy(&dispatch_.push_constants[offset], &bits, bytes);
  }

  void read_push_constant_words(const ManifestField& words) {
    for (const ManifestField& field : words.items(kMostPushBytes / kWordBytes)) {
      const std::uint64_t bits = field.raw_bits(*parameters_, *find_number_type("f32"), kWordBytes);
      push(dispatch_.push_constants.size(), bits, kWordBytes);
    }
  }

  std::uint64_t address_in(const ManifestField& field) {
    field.allow_only(std::to_array<std::string_view>({"buffer", "offset"}));
    const std::size_t index = buffer_index(field["buffer"]);
    std::uint64_t& address = dispatch_.buffers[index].device_address;
    address = address != 0 ? address : made_up_address(index);
    return address + field["offset"].whole(*parameters_, buffers_[index].bytes - 1, 0);
  }

  // Other names may be meant for other variants. A misspelt one shows as one that is missing.
  void read_named_push_constants(const ManifestField& values) {
    for (const BlockValue& value : reflection_ != nullptr ? reflection_->pushed : std::vector<BlockValue>()) {
      values.require(!value.name.empty(), "must be an array of words, since the SPIR-V does not name them all");
      const ManifestField field = values[value.name];
      field.require(field.is_given(), "is missing, and the shader has it");
      const bool is_address = field.json().is_object() && value.type->bytes() == sizeof(std::uint64_t);
      push(value.offset, is_address ? address_in(field) : field.bits(*parameters_, *value.type), value.type->bytes());
    }
  }

  reference::Binding read_binding(const ManifestField& field) const {
    field.allow_only(kBindingFields);
    reference::Binding binding{.set = word(field["set"], kMostSet, 0),
                               .binding = word(field["binding"], kMostBindingNumber),
                               .array_element = word(field["element"], kMostCaseBindings - 1, 0),
                               .buffer = buffer_index(field["buffer"])};
    const std::uint64_t size = buffers_[binding.buffer].bytes;
    binding.offset = field["offset"].whole(*parameters_, kMostExactNumber, 0);
    field["offset"].require(binding.offset < size, "lies outside its buffer");
    binding.bytes = field["bytes"].whole(*parameters_, kMostExactNumber, size - binding.offset);
    field["bytes"].require(binding.bytes > 0 && binding.bytes <= size - binding.offset, "must lie inside its buffer");
    return binding;
  }

  void read_bindings() {
    const ManifestField bindings = fields_["bindings"];
    for (std::uint32_t index = 0; !bindings.is_given() && index < buffers_.size(); ++index) {
      dispatch_.bindings.push_back({.binding = index, .buffer = index, .bytes = buffers_[index].bytes});
    }
    std::set<std::array<std::uint32_t, 3>> taken;
    for (const ManifestField& field : bindings.items(kMostCaseBindings)) {
      const reference::Binding& binding = dispatch_.bindings.emplace_back(read_binding(field));
      const bool is_new = taken.insert({binding.set, binding.binding, binding.array_element}).second;
      field.require(is_new, "repeats the set, the binding and the element of an earlier one");
    }
  }

  VariantFields fields_;
  const SizeParameters* parameters_;
  std::span<const CaseBuffer> buffers_;
  const Reflection* reflection_;
  reference::Dispatch dispatch_;
};

}  // namespace

reference::Dispatch read_dispatch(const VariantFields& fields, const SizeParameters& parameters,
                                  std::span<const CaseBuffer> buffers, const Reflection* reflection) {
  return DispatchReader(fields, parameters, buffers, reflection).read();
}

}  // namespace vkvet
