#pragma once

// A kernel as a table of operations on up to three words. Its shader switches on an operation's place in the table.

#include "compute/kernels/common/known_answers.hpp"

namespace vkvet {

struct Operands {
  std::uint32_t a = 0;
  std::uint32_t b = 0;
  std::uint32_t c = 0;
};

// The answers that the specification allows.
struct Allowed {
  double least = 0;
  double most = 0;
  bool or_zero = false;  // A denormal may be flushed.
};

struct Operation {
  std::string_view name;
  Operands (*draw)(Dice&);
  // Nothing where the specification allows any answer. Such operands are drawn again.
  std::optional<Allowed> (*allowed)(Operands);
  double (*value_of)(std::uint32_t answer);
};

// An answer that is the driver's to choose, and that becomes a trait.
struct Observation {
  std::string_view trait;
  std::string_view operation;
  Operands operands;
  std::map<double, std::string_view> names;  // For some answers. Others are given as numbers.
};

struct OperationTable {
  std::string name;  // Of the kernel and its shader.
  // If not empty, the kernel decides this feature, and its shader has the forms "portable" and "feature".
  std::string feature;
  std::vector<Operation> operations;
  std::vector<Observation> observations;
  std::vector<std::string> also_needs;  // Vulkan features that the form "feature" cannot do without.
};

std::vector<OperationTable> integer_tables();
std::vector<OperationTable> float_tables();

}  // namespace vkvet
