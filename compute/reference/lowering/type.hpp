#pragma once

#include <memory>

#include "compute/reference/machine/program.hpp"
#include "compute/reference/values/scalar_type.hpp"

namespace vkvet::reference {

// A cooperative matrix is spread over the lanes of a subgroup or a workgroup, its scope. In each lane it is an array.
struct MatrixType {
  static constexpr std::uint32_t kNoElement = ~0U;

  struct Element {
    std::uint32_t row = kNoElement;
    std::uint32_t column = kNoElement;

    bool exists() const { return row != kNoElement; }
  };

  std::uint32_t rows = 0;
  std::uint32_t columns = 0;
  std::uint32_t scope_lanes = 0;
  bool has_workgroup_scope = false;
  spv::CooperativeMatrixUse use = spv::CooperativeMatrixUse::MatrixAKHR;
  std::vector<Element> elements;  // By index in the array, then by lane in the scope.

  Element element(std::size_t index, std::uint32_t lane_in_scope) const {
    return elements[index * scope_lanes + lane_in_scope];
  }
};

// A type, with its specialisation constants applied. A value is a flat list of registers, one or two for each scalar.
struct Type {
  enum class Kind {
    kOpaque,    // Void, a function, a tensor layout or a tensor view.
    kScalar,    // Also a pointer to a buffer address, which is a 64-bit integer with a pointee.
    kSequence,  // A vector, a matrix, an array or a cooperative matrix.
    kStruct,
    kPointer,  // A logical pointer.
  };

  struct Member {
    const Type* type = nullptr;
    std::uint64_t offset = 0;  // In bytes.
    std::uint64_t first_register = 0;
  };

  Kind kind = Kind::kOpaque;
  Id id = 0;
  ScalarType scalar = ScalarType::kInt32;  // Also of a sequence's innermost elements.
  std::uint64_t registers = 0;

  // In memory. Without layout decorations each scalar is aligned to its own size.
  std::uint64_t bytes = 0;
  std::uint64_t alignment = 1;
  std::uint64_t stride = 0;  // Of a sequence, or of the array that a pointer points into.

  const Type* element = nullptr;
  std::uint32_t count = 0;  // 0 for a runtime array.
  std::vector<Member> members;
  Id pointee = 0;
  std::shared_ptr<const MatrixType> matrix;
  std::vector<std::uint32_t> parameters;  // Of a tensor layout or view: the values of its declaration's operands.
};

// Where a scalar of a type lies in memory.
struct Field {
  ScalarType type = ScalarType::kInt32;
  std::uint64_t offset = 0;
};

// In the order of the registers. The words of an opaque type count as 32-bit integers.
std::vector<Field> fields_of(const Type& type);

class Translator;

// The type that an OpType instruction declares. Throws Undecided for one that the reference lacks.
Type declare_type(Translator& translator, const Instruction& declaration);

}  // namespace vkvet::reference
