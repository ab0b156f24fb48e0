// Writes the table of structures.hpp from the Vulkan registry, so that a run records every feature and property that
// the headers know.

#include <fstream>
#include <iostream>
#include <map>
#include <pugixml.hpp>
#include <set>
#include <string>

namespace {

struct Registry {
  explicit Registry(const pugi::xml_node& root) {
    for (const pugi::xml_node type : root.child("types").children("type")) {
      const std::string name = type.attribute("name").as_string(type.child_value("name"));
      types[name] = type;
    }
    for (const pugi::xpath_node& required :
         root.select_nodes("extensions/extension[not(@platform) and (@supported='vulkan' or "
                           "starts-with(@supported, 'vulkan,'))]/require[not(@api='vulkansc')]/type")) {
      const std::string name = required.node().attribute("name").value();
      extensions[types[name].attribute("alias").as_string(name.c_str())].insert(
          required.node().parent().parent().attribute("name").value());
    }
  }

  // The Member::Kind of a type, or nothing if it is not a number.
  std::string kind_of(const std::string& type) {
    const std::string category = types[type].attribute("category").value();
    if (type == "int32_t") {
      return "kSigned";
    }
    const std::set<std::string> numbers{"VkBool32", "uint32_t", "uint64_t", "size_t", "VkDeviceSize"};
    return numbers.contains(type) || category == "enum" || category == "bitmask" ? "kUnsigned" : "";
  }

  std::map<std::string, pugi::xml_node> types;
  std::map<std::string, std::set<std::string>> extensions;  // By the structure that they provide.
};

void write_members(std::ostream& out, Registry& registry, const std::string& outer, const std::string& path,
                   const pugi::xml_node& structure) {
  for (const pugi::xml_node member : structure.children("member")) {
    const std::string type = member.child_value("type");
    const std::string name = member.child_value("name");
    const bool pointer = std::string(member.child("type").next_sibling().value()).find('*') != std::string::npos;
    // These say where the device sits in one machine, or belong to the Device.
    const std::set<std::string> left_out{"sType",    "deviceNodeMask", "apiVersion", "driverVersion",
                                         "vendorID", "deviceID",       "deviceType", "driverID"};
    if (pointer || left_out.contains(name) || member.attribute("api").value() == std::string("vulkansc")) {
      continue;
    }
    if (const std::string kind = registry.kind_of(type); !kind.empty()) {
      out << "    {\"" << name << "\", offsetof(" << outer << ", " << path << name << "), sizeof(" << type
          << "), sizeof(" << outer << "::" << path << name << "), Member::" << kind << "},\n";
    }
  }
}

void write_table(std::ostream& out, Registry& registry) {
  std::string entries;
  const auto begin = [&](const std::string& name, bool features, const std::string& rest) {
    out << "constexpr Member k" << name << "[] = {\n";
    entries += "    {" + rest + ", sizeof(" + name + "), " + (features ? "true" : "false") + ", k" + name + "},\n";
  };
  const auto end = [&] { out << "    {}};\n"; };

  begin("VkPhysicalDeviceFeatures2", true, "VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2, VK_API_VERSION_1_0, \"\"");
  write_members(out, registry, "VkPhysicalDeviceFeatures2", "features.", registry.types["VkPhysicalDeviceFeatures"]);
  end();
  begin("VkPhysicalDeviceProperties2", false,
        "VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, VK_API_VERSION_1_0, \"\"");
  write_members(out, registry, "VkPhysicalDeviceProperties2", "properties.limits.",
                registry.types["VkPhysicalDeviceLimits"]);
  write_members(out, registry, "VkPhysicalDeviceProperties2", "properties.sparseProperties.",
                registry.types["VkPhysicalDeviceSparseProperties"]);
  end();

  const std::string core = "VkPhysicalDeviceVulkan1";
  for (const auto& [name, type] : std::map(registry.types)) {
    const std::string extends = type.attribute("structextends").value();
    const bool features = extends.starts_with("VkPhysicalDeviceFeatures2");
    const bool is_core = name.starts_with(core);
    const bool local = name == "VkPhysicalDevicePCIBusInfoPropertiesEXT" || name == "VkPhysicalDeviceDrmPropertiesEXT";
    if (local || (!features && extends != "VkPhysicalDeviceProperties2") ||
        (!is_core && !registry.extensions.contains(name))) {
      continue;
    }
    std::string rest = type.child("member").attribute("values").value();
    // The structures for Vulkan 1.1 came with 1.2.
    rest += is_core ? std::string(", VK_API_VERSION_1_") + std::max(name[core.size()], '2') + ", \"" : ", 0, \"";
    for (const std::string& extension : registry.extensions[name]) {
      rest += extension + " ";
    }
    begin(name, features, rest + '"');
    write_members(out, registry, name, "", type);
    end();
  }
  out << "constexpr Structure kAll[] = {\n" << entries << "};\n";
}

}  // namespace

int main(int argc, char** argv) try {
  pugi::xml_document document;
  if (argc != 3 || !document.load_file(argv[1])) {
    std::cerr << "usage: write-structure-table VK_XML OUTPUT\n";
    return 2;
  }
  Registry registry(document.child("registry"));
  std::ofstream out(argv[2]);
  out << "#include \"compute/vulkan/structures.hpp\"\n\nnamespace vkvet {\nnamespace {\n";
  write_table(out, registry);
  out << "}\nstd::span<const Structure> all_structures() { return kAll; }\n}\n";
  return out.flush() ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
