#pragma once

// Finds the shader cases that --case names, and plans their results.

#include <deque>

#include "compute/cases/case_folder.hpp"

namespace vkvet {

// What one --case picks.
struct PickedCases {
  std::vector<std::string> case_ids;
  std::string variants = "*";  // A glob.
  std::string argument;        // The same from any working folder.
};

// The shader cases of one probe. Each is read once, so all its stages see the same contents.
class CaseFolders {
 public:
  // `argument` is a case's folder, a folder of those, or the id of a case that was probed here before; each may end in
  // @VARIANT. Empty if it is none of them, and so is about our own kernels. Throws InputError.
  std::optional<PickedCases> pick(const std::string& argument);

  // The id may lack its hash. Throws InputError if it is not of a case that was picked.
  std::vector<CaseDispatch> variants_of(std::string_view case_id) const;
  CaseDispatch dispatch_of(const Result& planned) const;

  // Links each from the data folder, so that its id names it from now on.
  void remember() const;

 private:
  const CaseFolder& open(const std::filesystem::path& path);
  PickedCases pick_by_id(const std::string& argument);

  std::deque<CaseFolder> folders_;
};

// All that is known of its result before it meets a device.
Result planned_result(const CaseDispatch& dispatch);

}  // namespace vkvet
