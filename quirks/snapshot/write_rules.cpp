// A step of the build: writes a policy file with the shipped rules, and fails if one of them is not valid.

#include <iostream>

#include "quirks/formats/rule_files.hpp"
#include "quirks/snapshot/snapshot.hpp"

int main(int argc, char** argv) {
  try {
    if (argc != 2) {
      throw std::runtime_error("usage: vkvet_write_rules FILE");
    }
    vkvet::SnapshotWriter writer(argv[1], vkvet::SnapshotWriter::Start::kEmpty);
    writer.set_rules(vkvet::shipped_rules());
    writer.commit();
    return 0;
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
