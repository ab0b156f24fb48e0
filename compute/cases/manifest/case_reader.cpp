// Reads a shader case, which may have been written by hand or have come from somebody else.

#include <algorithm>
#include <nlohmann/json.hpp>
#include <ranges>

#include "base/core/error.hpp"
#include "base/text/decode.hpp"
#include "base/text/text.hpp"
#include "compute/cases/case_folder.hpp"
#include "compute/cases/manifest/dispatch_reader.hpp"
#include "compute/cases/manifest/size_reader.hpp"
#include "quirks/model/shader_cases.hpp"

namespace vkvet {
namespace fs = std::filesystem;
namespace {

constexpr std::size_t kMostManifestBytes = 1 << 20;
constexpr std::size_t kMostVariants = 32;
constexpr std::size_t kMostFeatures = 64;
constexpr std::string_view kOnlyVariant = "default";

constexpr auto kCaseFields = std::to_array<std::string_view>(
    {"buffers", "sizes", "variants", "columns", "shape", "tolerance", "format", "version"});

std::string hash_of(std::span<const std::byte> bytes) {
  return content_hash({reinterpret_cast<const char*>(bytes.data()), bytes.size()});
}

// `check` records many dispatches of one pipeline, each in a folder of the pipeline's name and a hash.
bool is_recording_of(std::string_view name, std::string_view folder) {
  const std::string_view hash = folder.substr(std::min(folder.size(), name.size() + 1));
  return folder.starts_with(concat(name, "-")) && hash.size() == kCaseHashDigits &&
         hash.find_first_not_of("0123456789abcdef") == std::string_view::npos;
}

class CaseReader {
 public:
  CaseReader(CaseFiles& files, const Json& document) : files_(&files), manifest_(document) {}

  CaseFolder read() && {
    manifest_.require(manifest_.json().is_object(), "must be an object");
    manifest_["format"].require(manifest_["format"].text(kCaseFormat) == kCaseFormat, concat("must be ", kCaseFormat));
    manifest_["version"].require(manifest_["version"].whole({}, UINT32_MAX, 1) <= kCaseFormatVersion,
                                 "is newer than this vkvet: upgrade it");
    manifest_.allow_only(kVariantFields, kCaseFields);
    read_name();
    if (const ManifestField tolerance = manifest_["tolerance"]; tolerance.is_given()) {
      case_.tolerance = tolerance.number({}).number;
      tolerance.require(*case_.tolerance >= 0, "must not be negative");
    }
    read_variants();
    for (const SizeParameters& parameters : read_sizes(manifest_["sizes"])) {
      add_size(parameters);
    }
    add_hashes();
    return std::move(case_);
  }

 private:
  void read_name() {
    const std::string folder = files_->folder().filename();
    const std::string given = as_plain_name(manifest_["name"].text(""));
    case_.path = files_->folder();
    case_.name = given.empty() ? as_plain_name(folder) : given;
    case_.family = concat(kShaderCasePrefix, is_recording_of(case_.name, folder) ? folder : case_.name);
  }

  void read_variants() {
    const ManifestField listed = manifest_["variants"];
    if (!listed.is_given()) {
      add_variant({manifest_, manifest_}, std::string(kOnlyVariant));
      return;
    }
    for (const ManifestField& own : listed.items(kMostVariants)) {
      own.allow_only(kVariantFields);
      const VariantFields fields{manifest_, own};
      const std::string name = own["name"].text(as_plain_name(fs::path(fields["shader"].text()).stem().string()));
      own["name"].require(!name.empty() && name == as_plain_name(name),
                          "must have up to 80 letters, digits, hyphens and underscores");
      own["name"].require(std::ranges::count(case_.variants, name, &CaseVariant::name) == 0,
                          concat("must differ from that of the other variants, and is ", name));
      add_variant(fields, name);
    }
    listed.require(!case_.variants.empty(), "is empty");
  }

  void add_variant(const VariantFields& fields, std::string name) {
    CaseVariant variant{.name = std::move(name),
                        .reduced_precision = fields["reduced_precision"].flag(),
                        .may_reset_gpu = fields["may_reset_gpu"].flag()};
    for (const ManifestField& feature : fields["features"].items(kMostFeatures)) {
      variant.features.push_back(feature.text());
      feature.require(is_identifier(variant.features.back()), "must be the name of a feature or of an extension");
    }
    const std::span<const std::byte> code = files_->open(fields["shader"])->bytes();
    try {
      variant.spirv = spirv_words(code);
    } catch (const InputError& error) {
      fields["shader"].refuse(error.what());
    }
    try {
      variant.shader.emplace(variant.spirv);
    } catch (const InputError&) {
      variant.shader.reset();  // That is a finding on the variant, and the others can still run.
    }
    reflections_.push_back(reflect_variant(variant, fields["entry_point"]));
    fields_.push_back(fields);
    case_.variants.push_back(std::move(variant));
  }

  static std::optional<Reflection> reflect_variant(const CaseVariant& variant, const ManifestField& entry_point) {
    const std::string name = entry_point.text("main");
    // Any other might not reach the driver as the module spells it.
    entry_point.require(std::ranges::all_of(name, [](unsigned char c) { return std::isgraph(c) != 0; }),
                        "must be ASCII, with no spaces");
    if (!variant.shader) {
      return std::nullopt;
    }
    const std::vector<std::string> names = compute_entry_points(*variant.shader);
    entry_point.require(
        std::ranges::count(names, name) > 0,
        concat("must be a compute entry point of the shader, which has ", names.empty() ? "none" : join(names)));
    return reflect_shader(*variant.shader, {.entry_point = name});
  }

  void add_size(const SizeParameters& parameters) try {
    CaseSize size{.case_id = case_.family + describe_size(parameters),
                  .shape = read_shape(manifest_["shape"], parameters),
                  .buffers = read_buffers(manifest_["buffers"], parameters, *files_)};
    size.size.columns = read_count(manifest_["columns"], parameters);
    for (const CaseBuffer& buffer : size.buffers) {
      size.size.bytes = std::max(size.size.bytes, buffer.bytes);
    }
    for (std::size_t variant = 0; variant < fields_.size(); ++variant) {
      const Reflection* reflection = reflections_[variant] ? &*reflections_[variant] : nullptr;
      size.dispatches.push_back(read_dispatch(fields_[variant], parameters, size.buffers, reflection));
    }
    case_.sizes.push_back(std::move(size));
  } catch (const InputError& error) {
    throw InputError(
        concat(error.what(), parameters.empty() ? "" : ", at the size " + describe_size(parameters).substr(1)));
  }

  // A variant's hash leaves out the sizes and the other variants, so that its failure outlasts an edit of those.
  void add_hashes() {
    Json shared = manifest_.json();
    for (const char* key : {"name", "sizes", "variants"}) {
      shared.erase(key);
    }
    std::string common = dump_json(shared);
    for (const CaseBuffer& buffer : case_.sizes.front().buffers) {
      common += buffer.file ? hash_of(buffer.file->bytes()) : "";
    }
    std::string whole = join(case_.sizes | std::views::transform(&CaseSize::case_id));
    for (std::size_t index = 0; CaseVariant& variant : case_.variants) {
      const std::string own = manifest_["variants"].is_given() ? dump_json(fields_[index].own.json()) : "";
      variant.hash = content_hash(concat(common, own, hash_of(std::as_bytes(std::span(variant.spirv)))));
      whole += variant.hash;
      ++index;
    }
    const std::string hash = content_hash(whole).substr(0, kCaseHashDigits);
    for (CaseSize& size : case_.sizes) {
      size.case_id += concat(kContentsHashPrefix, hash);
    }
  }

  CaseFiles* files_;
  ManifestField manifest_;
  CaseFolder case_;
  std::vector<VariantFields> fields_;  // These two are by variant.
  std::vector<std::optional<Reflection>> reflections_;
};

}  // namespace

CaseFolder read_case_folder(const fs::path& folder) {
  const auto with_file = [&](const InputError& error, std::string_view between) {
    return InputError(concat(printable((folder / kCaseManifest).string()), between, error.what()));
  };
  CaseFiles files(folder);
  fs::path manifest;
  try {
    manifest = files.find(kCaseManifest);
  } catch (const InputError& error) {
    throw with_file(error, " ");
  }
  const std::string text = read_text(manifest, kMostManifestBytes);
  try {
    const Json document = parse_json(text);
    return CaseReader(files, document).read();
  } catch (const InputError& error) {
    throw with_file(error, ": ");
  }
}

}  // namespace vkvet
