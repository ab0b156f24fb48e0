#include "workflows/program/loss_record.hpp"

#include "base/os/files.hpp"
#include "base/text/text.hpp"
#include "quirks/model/setup.hpp"

namespace vkvet {

LossRecord::LossRecord(const std::vector<std::string>& command, std::span<const LocalDevice> devices,
                       const Settings& settings) {
  std::vector<std::string> parts = command;
  parts.push_back(describe(settings));
  for (const LocalDevice& local : devices) {
    parts.push_back(local.manifest);
    parts.push_back(build_key(local.device, current_setup(local.device)));
  }
  file_ = data_folder() / "lost-by" / content_hash(join(parts, "\n"));
}

bool LossRecord::exists() const { return std::filesystem::exists(file_); }

void LossRecord::write() const {
  std::filesystem::create_directories(file_.parent_path());
  write_file(file_, "");
}

void LossRecord::clear() const { std::filesystem::remove(file_); }

}  // namespace vkvet
