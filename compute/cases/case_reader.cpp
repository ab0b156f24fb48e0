// Reads a shader case, which may have been written by hand or have come from somebody else.

#include <algorithm>
#include <bit>
#include <charconv>
#include <random>
#include <utility>

#include "base/core/error.hpp"
#include "base/os/mapped_file.hpp"
#include "base/text/decode.hpp"
#include "base/text/text.hpp"
#include "compute/cases/case_manifest.hpp"
#include "compute/cases/shader_case.hpp"

namespace vkvet {
namespace fs = std::filesystem;
namespace {

constexpr std::size_t kMostManifestBytes = 16 << 20;
constexpr std::uint64_t kMostGeneratedBytes = 1 << 30;
constexpr std::uint32_t kMostRobustness = 2;

void require(bool holds, std::string_view field, std::string_view rule) {
  if (!holds) {
    throw InputError(concat(field, " ", rule));
  }
}

// A number with a point or an exponent is an f32.
std::uint64_t bits_of(const Json& number, std::string_view field) {
  require(number.is_number() || number.is_boolean(), field, "must be a number");
  if (number.is_number_float()) {
    return std::bit_cast<std::uint32_t>(number.get<float>());
  }
  return number.is_boolean() ? std::uint64_t{number.get<bool>()} : number.get<std::uint64_t>();
}

std::vector<std::uint32_t> words_of(const Json& numbers, const std::string& field) {
  require(numbers.is_array(), field, "must be an array");
  std::vector<std::uint32_t> words;
  for (const Json& number : numbers) {
    const std::string place = formatted("{}/{}", field, words.size());
    const auto bits = static_cast<std::int64_t>(bits_of(number, place));
    require(std::in_range<std::int32_t>(bits) || std::in_range<std::uint32_t>(bits), place, "must fit 32 bits");
    words.push_back(static_cast<std::uint32_t>(bits));
  }
  return words;
}

// Floats from -1 to 1, the same on every platform.
std::vector<std::uint32_t> seeded_words(std::size_t count, std::uint32_t seed) {
  constexpr int kDroppedBits = 8;
  constexpr float kStep = 0x1p-23F;
  std::mt19937 random(seed);
  std::vector<std::uint32_t> words(count);
  std::ranges::generate(
      words, [&] { return std::bit_cast<std::uint32_t>(static_cast<float>(random() >> kDroppedBits) * kStep - 1); });
  return words;
}

class CaseReader {
 public:
  CaseReader(const fs::path& folder, Json json)
      : folder_(fs::canonical(folder)), json_(std::move(json)), manifest_(read_json<CaseManifest>(json_)) {}

  ShaderCase read() && {
    require(manifest_.format == kCaseFormat, "/format", concat("must be ", kCaseFormat));
    require(manifest_.version <= kCaseFormatVersion, "/version", "is newer than this vkvet: upgrade it");
    refuse_unknown_fields();
    case_.name = manifest_.name.empty() ? folder_.filename().string() : manifest_.name;
    case_.may_reset_gpu = manifest_.may_reset_gpu;
    read_shader();
    read_pipeline();
    for (std::size_t index = 0; index < manifest_.buffers.size(); ++index) {
      case_.dispatch.buffers.push_back(
          {.bytes = contents_of(index), .device_address = manifest_.buffers[index].address});
    }
    read_bindings();
    return std::move(case_);
  }

 private:
  // A misspelt field would otherwise leave its default in force.
  template <class Part>
  static void refuse_unknown_fields_of(const Json& object, const std::string& place,
                                       std::vector<std::string_view> known) {
    Part blank;
    Fields<Part>::list(blank, [&](std::string_view name, auto&, bool = false) { known.push_back(name); });
    for (const auto& item : object.items()) {
      require(std::ranges::count(known, item.key()) > 0, concat(place, "/", printable(item.key())),
              concat("is no field; there are ", join(known)));
    }
  }

  void refuse_unknown_fields() const {
    refuse_unknown_fields_of<CaseManifest>(json_, "", {"constants", "push_constants"});
    for (std::size_t index = 0; index < manifest_.buffers.size(); ++index) {
      refuse_unknown_fields_of<ManifestBuffer>(json_["buffers"][index], formatted("/buffers/{}", index), {"values"});
    }
    for (std::size_t index = 0; index < manifest_.bindings.size(); ++index) {
      refuse_unknown_fields_of<ManifestBinding>(json_["bindings"][index], formatted("/bindings/{}", index), {});
    }
  }

  std::span<const std::byte> map_file(const std::string& name, std::string_view field) {
    std::error_code missing;
    const fs::path file = fs::canonical(folder_ / name, missing);
    require(!missing && fs::is_regular_file(file), field, concat("names no file: ", printable(name)));
    require(*file.lexically_relative(folder_).begin() != "..", field, "names a file outside the case's folder");
    const auto mapped = std::make_shared<MappedFile>(MappedFile::open(file));
    case_.storage.push_back(mapped);
    return mapped->bytes();
  }

  std::span<const std::byte> keep(std::vector<std::uint32_t> words) {
    const auto kept = std::make_shared<std::vector<std::uint32_t>>(std::move(words));
    case_.storage.push_back(kept);
    return std::as_bytes(std::span(*kept));
  }

  void read_shader() {
    const std::span<const std::byte> code = map_file(manifest_.shader, "/shader");
    require(!code.empty() && code.size() % sizeof(std::uint32_t) == 0, "/shader", "must name a binary SPIR-V file");
    case_.spirv.resize(code.size() / sizeof(std::uint32_t));
    std::ranges::copy(code, std::as_writable_bytes(std::span(case_.spirv)).begin());
  }

  void read_pipeline() {
    reference::Dispatch& dispatch = case_.dispatch;
    require(!manifest_.grid.empty() && manifest_.grid.size() <= dispatch.grid.size(), "/grid",
            "must have 1 to 3 numbers");
    require(manifest_.robustness <= kMostRobustness, "/robustness", "must be 0, 1 or 2");
    std::ranges::copy(manifest_.grid, dispatch.grid.begin());
    if (std::ranges::count(dispatch.grid, 0) > 0) {
      dispatch.grid = {};
    }
    dispatch.entry_point = manifest_.entry_point;
    dispatch.required_subgroup_size = manifest_.subgroup_size;
    dispatch.allows_varying_subgroup_size = manifest_.subgroup_size_may_vary;
    dispatch.robustness = static_cast<reference::Robustness>(manifest_.robustness);
    const std::span<const std::byte> pushed =
        keep(words_of(json_.value("push_constants", Json::array()), "/push_constants"));
    dispatch.push_constants.assign(pushed.begin(), pushed.end());
    const Json constants = json_.value("constants", Json::object());
    require(constants.is_object(), "/constants", "must be an object");
    for (const auto& [key, value] : constants.items()) {
      const std::string field = "/constants/" + printable(key);
      std::uint32_t id = 0;
      const auto [end, error] = std::from_chars(key.data(), key.data() + key.size(), id);
      require(error == std::errc() && end == key.data() + key.size(), field, "must be named by its constant_id");
      dispatch.specialisation[id] = bits_of(value, field);
    }
  }

  std::span<const std::byte> contents_of(std::size_t index) {
    const ManifestBuffer& buffer = manifest_.buffers[index];
    const Json& json = json_["buffers"][index];
    const std::string field = formatted("/buffers/{}", index);
    const int sources = int{!buffer.file.empty()} + int{json.contains("values")} + int{buffer.bytes.has_value()};
    require(sources == 1, field, "must have one of file, values and bytes");
    require(buffer.bytes || !buffer.seed, field, "can have a seed only with bytes");
    std::span<const std::byte> contents;
    if (!buffer.file.empty()) {
      contents = map_file(buffer.file, field + "/file");
    } else if (!buffer.bytes) {
      contents = keep(words_of(json["values"], field + "/values"));
    } else {
      require(*buffer.bytes <= kMostGeneratedBytes - generated_bytes_, field + "/bytes", "takes the case past 1 GiB");
      generated_bytes_ += *buffer.bytes;
      const std::size_t words = (*buffer.bytes + sizeof(std::uint32_t) - 1) / sizeof(std::uint32_t);
      contents = keep(buffer.seed ? seeded_words(words, *buffer.seed) : std::vector<std::uint32_t>(words))
                     .first(*buffer.bytes);
    }
    require(!contents.empty(), field, "is empty");
    return contents;
  }

  void read_bindings() {
    const std::vector<reference::Buffer>& buffers = case_.dispatch.buffers;
    for (std::uint32_t index = 0; !json_.contains("bindings") && index < buffers.size(); ++index) {
      manifest_.bindings.push_back({.binding = index, .buffer = index});
    }
    for (const ManifestBinding& binding : manifest_.bindings) {
      const std::string field = formatted("/bindings/{}", case_.dispatch.bindings.size());
      require(binding.buffer < buffers.size(), field + "/buffer", "must be an index into /buffers");
      const std::uint64_t size = buffers[binding.buffer].bytes.size();
      require(binding.offset < size, field + "/offset", "lies outside its buffer");
      const std::uint64_t bytes = binding.bytes.value_or(size - binding.offset);
      require(bytes > 0 && bytes <= size - binding.offset, field + "/bytes", "must lie inside its buffer");
      case_.dispatch.bindings.push_back(
          {binding.set, binding.binding, binding.element, binding.buffer, binding.offset, bytes});
    }
  }

  fs::path folder_;
  const Json json_;
  CaseManifest manifest_;
  std::uint64_t generated_bytes_ = 0;
  ShaderCase case_;
};

}  // namespace

ShaderCase read_shader_case(const fs::path& folder) {
  const fs::path file = folder / kCaseManifest;
  const std::string text = read_text(file, kMostManifestBytes);
  try {
    return CaseReader(folder, parse_json(text)).read();
  } catch (const InputError& error) {
    throw InputError(concat(file.string(), ": ", error.what()));
  }
}

}  // namespace vkvet
