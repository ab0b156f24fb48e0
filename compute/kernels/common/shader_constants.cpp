// Lets the host set a shader's specialisation constants by the names that they have in its source.

#include <functional>

#include "base/core/embedded.hpp"
#include "base/text/text.hpp"
#include "compute/kernels/common/plan.hpp"

namespace vkvet {

const EmbeddedFiles& embedded_shaders();

namespace {

// From the SPIR-V specification.
constexpr std::size_t kHeaderWords = 5;
constexpr std::uint32_t kOpName = 5;
constexpr std::uint32_t kOpSpecConstantTrue = 48;
constexpr std::uint32_t kOpSpecConstant = 50;
constexpr std::uint32_t kOpFunction = 54;
constexpr std::uint32_t kOpDecorate = 71;
constexpr std::uint32_t kSpecIdDecoration = 1;

struct DeclaredConstants {
  std::map<std::string_view, std::uint32_t> id_of_name;
  std::map<std::uint32_t, std::uint32_t> default_of_id;
};

DeclaredConstants declared_constants(std::span<const std::uint32_t> code) {
  std::map<std::uint32_t, std::string_view> name_of_result;
  std::map<std::uint32_t, std::uint32_t> id_of_result;
  std::map<std::uint32_t, std::uint32_t> value_of_result;
  // All declarations come before the first function.
  for (auto rest = code.subspan(kHeaderWords); (rest[0] & 0xffff) != kOpFunction; rest = rest.subspan(rest[0] >> 16)) {
    const std::uint32_t opcode = rest[0] & 0xffff;
    if (opcode == kOpName) {
      name_of_result[rest[1]] = reinterpret_cast<const char*>(&rest[2]);
    } else if (opcode == kOpDecorate && rest[2] == kSpecIdDecoration) {
      id_of_result[rest[1]] = rest[3];
    } else if (opcode == kOpSpecConstant) {
      value_of_result[rest[2]] = rest[3];
    } else if (opcode == kOpSpecConstantTrue) {
      value_of_result[rest[2]] = 1;
    }
  }
  DeclaredConstants declared;
  for (const auto [result, id] : id_of_result) {
    declared.id_of_name[name_of_result[result]] = id;
    declared.default_of_id[id] = value_of_result[result];
  }
  return declared;
}

const DeclaredConstants& constants_of(const std::string& shader) {
  static const auto of_every_shader = [] {
    std::map<std::string, DeclaredConstants, std::less<>> all;
    for (const auto& [name, code] : embedded_shaders()) {
      all.emplace(name, declared_constants(spirv_of({.shader = std::string(name)})));
    }
    return all;
  }();
  return of_every_shader.at(shader);
}

}  // namespace

void Program::specialise(std::initializer_list<NamedConstant> values) {
  const DeclaredConstants& declared = constants_of(shader);
  for (const auto& [name, value] : values) {
    const auto named = declared.id_of_name.find(name);
    if (named == declared.id_of_name.end()) {
      throw std::logic_error(formatted("{} has no constant {}", shader, name));
    }
    const std::uint32_t id = named->second;
    while (constants.size() < id) {
      const auto skipped = declared.default_of_id.find(static_cast<std::uint32_t>(constants.size()) + 1);
      constants.push_back(skipped != declared.default_of_id.end() ? skipped->second : 0);
    }
    constants[id - 1] = value;
  }
}

}  // namespace vkvet
