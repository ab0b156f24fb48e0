#include "compute/cases/manifest/case_files.hpp"

#include "base/core/error.hpp"
#include "base/text/text.hpp"

namespace vkvet {
namespace fs = std::filesystem;

CaseFiles::CaseFiles(const fs::path& folder) : folder_(fs::canonical(folder)) {}

fs::path CaseFiles::find(const std::string& name) const {
  std::error_code unreachable;
  fs::path file = fs::weakly_canonical(folder_ / name, unreachable);
  if (!unreachable && *file.lexically_relative(folder_).begin() == "..") {
    throw InputError("names a file outside the case's folder");
  }
  if (unreachable || !fs::is_regular_file(fs::symlink_status(file, unreachable))) {
    throw InputError(formatted("names no file: {:.200}", printable(name)));
  }
  return file;
}

std::shared_ptr<const MappedFile> CaseFiles::open(const ManifestField& field) {
  const std::string name = field.text();
  std::shared_ptr<const MappedFile>& file = opened_[name];
  try {
    file = file ? file : std::make_shared<MappedFile>(MappedFile::open(find(name)));
  } catch (const InputError& error) {
    field.refuse(error.what());
  } catch (const std::system_error& error) {
    field.refuse(concat("names a file that cannot be read: ", error.code().message()));
  }
  return file;
}

}  // namespace vkvet
