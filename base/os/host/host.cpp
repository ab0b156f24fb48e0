#include "base/os/host/host.hpp"

#ifdef _WIN32
#include <windows.h>
#else
#include <dlfcn.h>
#include <sys/utsname.h>
#endif

#include <cstdlib>

namespace vkvet {
namespace {

// Something whose address is inside this module.
const char kAnchor = 0;

#if defined(__x86_64__) || defined(_M_X64)
constexpr std::string_view kArchitecture = "x86_64";
#elif defined(__i386__) || defined(_M_IX86)
constexpr std::string_view kArchitecture = "x86";
#elif defined(__aarch64__) || defined(_M_ARM64)
constexpr std::string_view kArchitecture = "aarch64";
#elif defined(__arm__)
constexpr std::string_view kArchitecture = "arm";
#elif defined(__riscv)
constexpr std::string_view kArchitecture = "riscv";
#elif defined(__powerpc64__)
constexpr std::string_view kArchitecture = "ppc64";
#else
constexpr std::string_view kArchitecture = "other";
#endif

}  // namespace

#ifdef _WIN32

OperatingSystem operating_system() { return {.name = "windows", .architecture = kArchitecture}; }

std::optional<std::filesystem::path> path_variable(const char* name) {
  std::wstring value(32768, L'\0');
  value.resize(GetEnvironmentVariableW(std::filesystem::path(name).c_str(), value.data(), 32768));
  return value.empty() ? std::nullopt : std::optional<std::filesystem::path>(value);
}

std::filesystem::path own_module() {
  HMODULE module = nullptr;
  GetModuleHandleExA(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_UNCHANGED_REFCOUNT, &kAnchor,
                     &module);
  std::wstring name(32768, L'\0');
  name.resize(GetModuleFileNameW(module, name.data(), 32768));
  return name;
}

#else

OperatingSystem operating_system() {
  OperatingSystem host{.architecture = kArchitecture};
#ifdef __ANDROID__
  host.name = "android";
#elif defined(__APPLE__)
  host.name = "macos";
#else
  host.name = "linux";
#endif
  if (utsname system{}; uname(&system) == 0) {
    host.kernel = system.release;
  }
  return host;
}

std::optional<std::filesystem::path> path_variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr && *value != '\0' ? std::optional<std::filesystem::path>(value) : std::nullopt;
}

std::filesystem::path own_module() {
  Dl_info info{};
  return dladdr(&kAnchor, &info) != 0 && info.dli_fname != nullptr ? info.dli_fname : "";
}

#endif

std::optional<std::filesystem::path> find_data_folder() {
  if (auto home = path_variable("VKVET_HOME")) {
    return home;
  }
  for (const auto& [variable, below] : {
#ifdef _WIN32
           std::pair{"LOCALAPPDATA", "vkvet"},
#endif
           std::pair{"XDG_DATA_HOME", "vkvet"}, std::pair{"HOME", ".local/share/vkvet"}}) {
    if (const auto folder = path_variable(variable)) {
      return *folder / below;
    }
  }
  return std::nullopt;
}

}  // namespace vkvet
