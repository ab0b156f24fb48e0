vkvet_library(vkvet_import vkvet_quirks)
target_link_libraries(vkvet_import PRIVATE Vulkan::Headers)

# Reports spell out enumerants, and print a whole float as they do an integer. Vulkan's header knows both.
find_file(VULKAN_CORE_HEADER vulkan/vulkan_core.h REQUIRED)
set(enumerations
  COMPONENT_TYPE DRIVER_ID LAYERED_DRIVER_UNDERLYING_API PHYSICAL_DEVICE_SCHEDULING_CONTROLS PHYSICAL_DEVICE_TYPE
  PIPELINE_ROBUSTNESS POINT_CLIPPING_BEHAVIOR QUEUE RAY_TRACING_INVOCATION_REORDER_MODE RESOLVE_MODE SAMPLE_COUNT SCOPE
  SHADER_FLOAT_CONTROLS_INDEPENDENCE SHADER_STAGE SUBGROUP_FEATURE INDIRECT_COMMANDS_INPUT_MODE OPTICAL_FLOW_GRID_SIZE)
list(JOIN enumerations "|" enumerations)
file(STRINGS ${VULKAN_CORE_HEADER} enumerants REGEX "^    VK_(${enumerations})_[A-Z0-9_]+ = ")
list(TRANSFORM enumerants REPLACE "^    VK_([A-Z0-9_]+) = .*" "{\"\\1\", VK_\\1},")
list(JOIN enumerants "\n" enumerants)
file(READ ${VULKAN_CORE_HEADER} header)
string(REGEX MATCHALL "\n    float +[A-Za-z]+" floats "${header}")
list(TRANSFORM floats REPLACE "\n    float +(.*)" "\"\\1\",")
list(JOIN floats "\n" floats)
file(CONFIGURE OUTPUT vulkan_enumerants.inc CONTENT "${enumerants}\n")
file(CONFIGURE OUTPUT vulkan_floats.inc CONTENT "${floats}\n")
target_include_directories(vkvet_import SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
