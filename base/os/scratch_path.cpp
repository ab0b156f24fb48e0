#include "base/os/scratch_path.hpp"

#include <cstdlib>

namespace vkvet {

std::filesystem::path make_private_folder() {
  std::string name = std::filesystem::temp_directory_path() / "vkvet-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) {
    throw std::system_error(errno, std::generic_category(), "cannot create " + name);
  }
  return name;
}

}  // namespace vkvet
