#pragma once

// Makes a shader case ready for the worker.

#include "base/os/scratch_path.hpp"
#include "compute/cases/agreement.hpp"
#include "compute/cases/device_needs.hpp"
#include "compute/worker/protocol.hpp"

namespace vkvet {

// The contents of a case's buffers at one size, here and in a private folder for the worker.
class StagedBuffers {
 public:
  // Throws std::system_error if the temporary folder has no room.
  explicit StagedBuffers(const CaseSize& size);

  const CaseSize& size() const { return *size_; }
  const std::filesystem::path& folder() const { return folder_.path(); }

  // On the device its buffers will lie elsewhere than the case says, and only push constants will be told. So they lie
  // elsewhere here too: an address that the shader finds in any other place then leads the reference nowhere.
  ShaderCase filled(const CaseDispatch& dispatch) const;

 private:
  const CaseSize* size_;
  ScratchPath folder_{make_private_folder()};
  std::vector<SharedBytes> contents_;
};

// The first descriptor that the shader uses and the dispatch leaves empty, in a sentence. Empty if there is none.
std::string find_unbound(const reference::Dispatch& dispatch, const Reflection& reflection);

// Only to be compiled.
StagedCase stage_pipeline(const CaseDispatch& dispatch, const Reflection& reflection, const DeviceNeeds& needs);

// Adds what it takes to run it. `dispatch` is from `buffers.filled()`, and leaves no descriptor empty.
void stage_dispatch(StagedCase& staged, const reference::Dispatch& dispatch, const Reflection& reflection,
                    const StagedBuffers& buffers);

// Gives the case the output that the worker saved.
void take_output(ShaderCase& filled, const StagedCase& staged);

}  // namespace vkvet
