#include "base/os/host/libraries.hpp"

#ifdef __linux__
#include <link.h>
#endif

namespace vkvet {

bool has_loaded_library([[maybe_unused]] std::string_view part_of_name) {
#ifdef __linux__
  const auto matches = [](dl_phdr_info* library, std::size_t /*size*/, void* wanted) {
    const std::string_view path = library->dlpi_name != nullptr ? library->dlpi_name : "";
    const std::string_view name = path.substr(path.rfind('/') + 1);
    return name.find(*static_cast<std::string_view*>(wanted)) != std::string_view::npos ? 1 : 0;
  };
  return dl_iterate_phdr(matches, &part_of_name) != 0;
#else
  return false;
#endif
}

}  // namespace vkvet
