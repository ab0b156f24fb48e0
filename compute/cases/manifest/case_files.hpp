#pragma once

#include <filesystem>
#include <map>
#include <memory>

#include "base/os/mapped_file.hpp"
#include "compute/cases/manifest/manifest_field.hpp"

namespace vkvet {

// The files of one case. It opens nothing outside the case's folder, where a link may lead too.
class CaseFiles {
 public:
  explicit CaseFiles(const std::filesystem::path& folder);

  const std::filesystem::path& folder() const { return folder_; }

  // Throws InputError, with the rest of a sentence that starts with what names the file.
  std::filesystem::path find(const std::string& name) const;

  // The file that the field names. It is opened once, so all see the same one.
  std::shared_ptr<const MappedFile> open(const ManifestField& field);

 private:
  std::filesystem::path folder_;
  std::map<std::string, std::shared_ptr<const MappedFile>> opened_;
};

}  // namespace vkvet
