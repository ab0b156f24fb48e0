#include "probe/cases/case_folders.hpp"

#include <algorithm>

#include "base/core/error.hpp"
#include "base/os/files.hpp"
#include "base/text/text.hpp"
#include "compute/cases/device_needs.hpp"
#include "quirks/model/shader_cases.hpp"

namespace vkvet {
namespace fs = std::filesystem;
namespace {

fs::path link_to(std::string_view id_or_family) {
  const std::string_view name = text_before(id_or_family.substr(kShaderCasePrefix.size()), '/');
  return data_folder() / "cases" / (name.starts_with('.') ? "_" : name);
}

}  // namespace

const CaseFolder& CaseFolders::open(const fs::path& path) {
  if (const auto known = std::ranges::find(folders_, fs::canonical(path), &CaseFolder::path); known != folders_.end()) {
    return *known;
  }
  CaseFolder read = read_case_folder(path);
  const auto namesake = std::ranges::find(folders_, read.family, &CaseFolder::family);
  if (namesake == folders_.end()) {
    return folders_.emplace_back(std::move(read));
  }
  if (namesake->sizes.front().case_id != read.sizes.front().case_id) {
    throw InputError(formatted("the cases in {} and {} are both named {}: give one another `name`",
                               printable(namesake->path.string()), printable(read.path.string()), read.name));
  }
  return *namesake;
}

std::optional<PickedCases> CaseFolders::pick(const std::string& argument) {
  PickedCases picked;
  std::string path = argument;
  std::vector<fs::path> paths = find_case_folders(path);
  if (const std::size_t separator = argument.rfind('@'); paths.empty() && separator != std::string::npos) {
    path = argument.substr(0, separator);
    picked.variants = argument.substr(separator + 1);
    paths = find_case_folders(path);
  }
  if (paths.empty()) {
    return is_shader_case(argument) ? std::optional(pick_by_id(argument)) : std::nullopt;
  }
  picked.argument = fs::absolute(argument);
  for (const fs::path& each : paths) {
    std::ranges::transform(open(each).sizes, std::back_inserter(picked.case_ids), &CaseSize::case_id);
  }
  return picked;
}

PickedCases CaseFolders::pick_by_id(const std::string& argument) {
  const ResultId given = ResultId::parse(argument);
  const fs::path link = link_to(given.case_id);
  if (find_case_folders(link) != std::vector{link}) {
    throw InputError(
        formatted("{} is no folder, and no shader case of that name was probed here. A run holds only a "
                  "case's name and hash: give its folder",
                  printable(given.case_id)));
  }
  const CaseFolder& folder = open(link);
  PickedCases picked{.variants = std::string(given.variant.value_or("*")), .argument = argument};
  for (const CaseSize& size : folder.sizes) {
    if (given.case_id == folder.family || given.case_id == size.case_id ||
        matches_glob(given.case_id, without_contents_hash(size.case_id))) {
      picked.case_ids.push_back(size.case_id);
    }
  }
  if (picked.case_ids.empty()) {
    throw InputError(formatted("{} no longer has {}. To probe it as it is now, give the folder",
                               printable(folder.path.string()), printable(given.case_id)));
  }
  return picked;
}

std::vector<CaseDispatch> CaseFolders::variants_of(std::string_view case_id) const {
  for (const CaseFolder& folder : folders_) {
    const auto size =
        std::ranges::find_if(folder.sizes, [&](const CaseSize& each) { return names_case(case_id, each.case_id); });
    std::vector<CaseDispatch> variants;
    while (size != folder.sizes.end() && variants.size() < folder.variants.size()) {
      variants.push_back({&folder, &*size, variants.size()});
    }
    if (!variants.empty()) {
      return variants;
    }
  }
  throw InputError(formatted("{} is not among the shader cases that were given, as they are now", printable(case_id)));
}

CaseDispatch CaseFolders::dispatch_of(const Result& planned) const {
  const std::vector<CaseDispatch> variants = variants_of(planned.case_id);
  const std::vector<CaseVariant>& named = variants.front().folder->variants;
  return variants.at(std::ranges::find(named, planned.variant, &CaseVariant::name) - named.begin());
}

// A probe does not need the links, so one that cannot be made is no error.
void CaseFolders::remember() const {
  for (const CaseFolder& folder : folders_) {
    const fs::path link = link_to(folder.family);
    std::error_code ignored;
    fs::create_directories(link.parent_path(), ignored);
    if (fs::is_symlink(link, ignored) && !fs::equivalent(link, folder.path, ignored)) {
      fs::remove(link, ignored);
    }
    fs::create_directory_symlink(folder.path, link, ignored);
  }
}

Result planned_result(const CaseDispatch& dispatch) {
  const CaseVariant& variant = dispatch.variant();
  return {.case_id = dispatch.size->case_id,
          .variant = variant.name,
          .family = dispatch.folder->family,
          .size = dispatch.size->size,
          .shape = dispatch.size->shape,
          .features = variant.shader ? features_of(dispatch) : std::vector<std::string>(),
          .reduced_precision = variant.reduced_precision,
          .shader_hash = variant.hash};
}

}  // namespace vkvet
