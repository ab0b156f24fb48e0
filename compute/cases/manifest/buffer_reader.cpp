#include "compute/cases/manifest/buffer_reader.hpp"

#include <cstring>

#include "base/json/json_fields.hpp"
#include "compute/kernels/common/host.hpp"
#include "compute/kernels/common/plan.hpp"

namespace vkvet {
namespace {

constexpr std::size_t kMostBuffers = 256;
constexpr std::size_t kMostValues = 1 << 16;
constexpr std::uint64_t kMostBytes = std::uint64_t{2} << 30;

constexpr auto kBufferFields = std::to_array<std::string_view>(
    {"name", "file", "values", "bytes", "seed", "type", "range", "scratch", "address", "recorded_output"});

SharedBytes shared(std::vector<std::byte> bytes) {
  const auto kept = std::make_shared<std::vector<std::byte>>(std::move(bytes));
  return {*kept, kept};
}

// Evenly spread values, which are the same on every platform.
struct Noise {
  const NumberType* type = nullptr;
  double least = 0;
  double most = 0;
  std::uint32_t seed = 0;

  std::uint64_t bits_at(std::uint64_t index) const {
    const std::uint32_t random = mix(stream_key(seed, 0) + static_cast<std::uint32_t>(index));
    const double share = random * 0x1p-32;
    return *type->bits_of(type->is_float() ? least + share * (most - least)
                                           : std::min(most, least + std::floor(share * (most - least + 1))));
  }

  SharedBytes generate(std::uint64_t bytes) const {
    constexpr std::uint64_t kElementsAtOnce = 1 << 18;
    std::vector<std::byte> contents(bytes);
    const std::vector<Interval> runs = runs_of(bytes / type->bytes(), kElementsAtOnce);
    parallel_for(runs.size(), [&](std::size_t run) {
      for (std::uint64_t index = runs[run].first; index < runs[run].first + runs[run].count; ++index) {
        const std::uint64_t bits = bits_at(index);
        std::memcpy(&contents[index * type->bytes()], &bits, type->bytes());
      }
    });
    return shared(std::move(contents));
  }
};

const NumberType& type_of(const ManifestField& buffer) {
  const NumberType* type = find_number_type(buffer["type"].text("f32"));
  if (type == nullptr) {
    buffer["type"].refuse(concat("must be one of ", join(kNumberTypes | std::views::transform(&NumberType::name))));
  }
  return *type;
}

Noise read_noise(const ManifestField& buffer, const SizeParameters& parameters) {
  const NumberType& type = type_of(buffer);
  Noise noise{.type = &type,
              .least = type.is_float() ? -1 : type.least(),
              .most = type.is_float() ? 1 : type.most(),
              .seed = static_cast<std::uint32_t>(buffer["seed"].whole(parameters, UINT32_MAX))};
  if (const ManifestField range = buffer["range"]; range.is_given()) {
    const std::vector<ManifestField> ends = range.items(2);
    range.require(ends.size() == 2, "must have the least and the greatest value");
    noise.least = type.value_of(ends[0].bits(parameters, type));
    noise.most = type.value_of(ends[1].bits(parameters, type));
    range.require(noise.least <= noise.most, "must have the least value first");
  }
  return noise;
}

std::vector<std::byte> read_values(const ManifestField& buffer, const SizeParameters& parameters) {
  const NumberType& type = type_of(buffer);
  std::vector<std::byte> bytes;
  for (const ManifestField& value : buffer["values"].items(kMostValues)) {
    const std::uint64_t bits =
        buffer["type"].is_given() ? value.bits(parameters, type) : value.raw_bits(parameters, type, type.bytes());
    std::ranges::copy(std::as_bytes(std::span(&bits, 1)).first(type.bytes()), std::back_inserter(bytes));
  }
  return bytes;
}

CaseBuffer read_contents(const ManifestField& buffer, const SizeParameters& parameters, CaseFiles& files) {
  const auto has = [&](std::string_view key) { return buffer[key].is_given(); };
  buffer.require(int{has("file")} + int{has("values")} + int{has("bytes")} == 1,
                 "must have one of file, values and bytes");
  buffer.require(has("bytes") || !has("seed"), "can have a seed only with bytes");
  buffer.require(has("seed") || !has("range"), "can have a range only with a seed");
  type_of(buffer);
  if (has("file")) {
    const auto file = files.open(buffer["file"]);
    SharedBytes mapped{file->bytes(), file};
    return {.bytes = mapped.bytes.size(), .contents = [mapped] { return mapped; }, .file = file};
  }
  if (has("values")) {
    SharedBytes values = shared(read_values(buffer, parameters));
    return {.bytes = values.bytes.size(), .contents = [values] { return values; }};
  }
  const std::uint64_t bytes = buffer["bytes"].whole(parameters, kMostExactNumber);
  if (!has("seed")) {
    return {.bytes = bytes, .contents = [bytes] { return shared(std::vector<std::byte>(bytes)); }};
  }
  return {.bytes = bytes,
          .contents = [bytes, noise = read_noise(buffer, parameters)] { return noise.generate(bytes); }};
}

// An address may be too large for a formula.
std::uint64_t read_address(const ManifestField& address) try {
  return json_fields::read_unsigned(address.json(), UINT64_MAX);
} catch (const BadJsonValue& error) {
  address.refuse("must be " + error.wanted);
}

CaseBuffer read_buffer(const ManifestField& field, const SizeParameters& parameters, CaseFiles& files) {
  field.allow_only(kBufferFields);
  field["name"].text("");
  CaseBuffer buffer = read_contents(field, parameters, files);
  field.require(buffer.bytes > 0, "is empty");
  buffer.is_scratch = field["scratch"].flag();
  buffer.address = field["address"].is_given() ? read_address(field["address"]) : 0;
  if (const ManifestField output = field["recorded_output"]; !output.text("").empty()) {
    buffer.recorded_output = files.open(output);
    output.require(buffer.recorded_output->bytes().size() == buffer.bytes, "must be as large as its buffer");
  }
  return buffer;
}

}  // namespace

std::vector<CaseBuffer> read_buffers(const ManifestField& buffers, const SizeParameters& parameters, CaseFiles& files) {
  std::vector<CaseBuffer> all;
  std::uint64_t bytes = 0;
  for (const ManifestField& field : buffers.items(kMostBuffers)) {
    all.push_back(read_buffer(field, parameters, files));
    bytes += all.back().bytes;
    const ManifestField source = field[all.back().file ? "file" : "bytes"];
    source.require(bytes <= kMostBytes, concat("takes the case past ", format_bytes(kMostBytes)));
  }
  return all;
}

std::uint64_t made_up_address(std::size_t buffer, std::uint64_t series) {
  constexpr std::uint64_t kFirst = 0x5a5a'0000'0000'0000;
  constexpr std::uint64_t kSpacing = 2 * kMostBytes;
  return kFirst + (series * kMostBuffers + buffer) * kSpacing;
}

}  // namespace vkvet
