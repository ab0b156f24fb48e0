find_library(SPIRV_TOOLS SPIRV-Tools REQUIRED)
# glslang ships the Khronos header with the opcodes.
find_path(SPIRV_HEADERS glslang/SPIRV/spirv.hpp11 REQUIRED)

vkvet_library(vkvet_reference vkvet_kernels ${SPIRV_TOOLS})
target_include_directories(vkvet_reference SYSTEM PUBLIC ${SPIRV_HEADERS})

# Bounds assume that each operation rounds as it is written. The loops over lanes are marked for the vectoriser, and GCC
# needs options to heed that. Clang does not, and would refuse the precompiled header if it had them.
target_compile_options(vkvet_reference PRIVATE -ffp-contract=off "$<$<CXX_COMPILER_ID:Clang>:-Wno-pass-failed>"
                       "$<$<CXX_COMPILER_ID:GNU>:-O3;-fno-math-errno;-fno-trapping-math;-fopenmp-simd>")

# A loop vectorises only if all that it calls is inlined. Clang's `flatten` reaches one call deep.
set_source_files_properties(
  instructions/arithmetic/bits.cpp
  instructions/arithmetic/conversions.cpp
  instructions/arithmetic/float_forms.cpp
  instructions/arithmetic/float_math.cpp
  instructions/arithmetic/floats.cpp
  instructions/arithmetic/integer_math.cpp
  instructions/matrices/multiply.cpp
  PROPERTIES COMPILE_OPTIONS "$<$<CXX_COMPILER_ID:Clang>:-mllvm=-inline-threshold=1200>")
