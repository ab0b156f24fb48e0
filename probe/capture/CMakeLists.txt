# glslang ships the Khronos header with the opcodes.
find_path(SPIRV_HEADERS glslang/SPIRV/spirv.hpp11 REQUIRED)

vkvet_library(vkvet_capture vkvet_base vkvet_lookup_static)
target_include_directories(vkvet_capture SYSTEM PRIVATE ${SPIRV_HEADERS})

add_subdirectory(layer)
