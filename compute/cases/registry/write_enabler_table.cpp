// Writes the table of enablers.hpp from the Vulkan registry.

#include <fstream>
#include <iostream>
#include <pugixml.hpp>
#include <spirv-tools/libspirv.hpp>
#include <string>
#include <vector>

namespace {

// The registry has only the names. Empty for a capability that is newer than the assembler.
std::string number_of(const std::string& capability) {
  std::vector<std::uint32_t> module;
  const bool is_known = spvtools::SpirvTools(SPV_ENV_UNIVERSAL_1_6).Assemble("OpCapability " + capability, &module);
  return is_known ? std::to_string(module.back()) : "";
}

void write_enablers(std::ostream& out, const pugi::xml_node& declared, const std::string& number) {
  for (const pugi::xml_node way : declared.children("enable")) {
    const std::string version = way.attribute("version").value();
    out << "    {\"" << declared.attribute("name").value() << "\", " << number << ", "
        << (version.empty() ? "0" : "VK_API_VERSION_" + version.substr(version.size() - std::string("1_0").size()));
    for (const char* name : {"extension", "feature", "member"}) {
      out << ", \"" << way.attribute(name).value() << '"';
    }
    out << ", " << way.attribute("value").as_string("0") << "},\n";
  }
}

}  // namespace

int main(int argc, char** argv) try {
  pugi::xml_document document;
  if (argc != 3 || !document.load_file(argv[1])) {
    std::cerr << "usage: write-enabler-table VK_XML OUTPUT\n";
    return 2;
  }
  const pugi::xml_node registry = document.child("registry");
  std::ofstream out(argv[2]);
  out << "#include <vulkan/vulkan_core.h>\n\n#include \"compute/cases/spirv/enablers.hpp\"\n\n"
         "namespace vkvet {\nconstexpr Enabler kAll[] = {\n";
  for (const pugi::xml_node extension : registry.child("spirvextensions")) {
    write_enablers(out, extension, "{}");
  }
  for (const pugi::xml_node capability : registry.child("spirvcapabilities")) {
    if (const std::string number = number_of(capability.attribute("name").value()); !number.empty()) {
      write_enablers(out, capability, number);
    }
  }
  out << "};\nstd::span<const Enabler> all_enablers() { return kAll; }\n}\n";
  return out.flush() ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
