#pragma once

#include "compute/reference/lowering/translator.hpp"
#include "compute/reference/machine/workgroup.hpp"

namespace vkvet::reference {

// Where an instruction's pointer into memory leads. The pointer's registers come first among the step's operands.
class Location {
 public:
  // Tells the program what may be written, and the narrowest access. Throws Undecided for a pointer into slots.
  Location(Translator& translator, const Instruction& site, const Value& pointer, Access::Kind kind,
           std::uint32_t narrowest_bytes);

  std::size_t pointer_registers() const { return pointer_registers_; }

  // Calls `body` once for each region that active lanes point into. The access has those lanes and their offsets.
  void for_each_region(Workgroup& workgroup, const Step& step, const std::function<void(Access&)>& body) const;

  // Passes the doubts of the pointer on to what was loaded through it, which is in bit form.
  void doubt_results(Workgroup& workgroup, const Step& step) const;

 private:
  const Region& find_region(const Workgroup& workgroup, const Step& step, std::uint32_t lane,
                            std::uint64_t& offset) const;

  const Instruction* site_;
  Access::Kind kind_;
  std::size_t pointer_registers_;
  std::vector<std::size_t> regions_;  // By descriptor array element. Empty for a buffer address.
};

// An address of a buffer's first byte, also if the dispatch gave it none.
std::uint64_t address_of(const Dispatch& dispatch, std::size_t buffer);

}  // namespace vkvet::reference
