find_package(Vulkan REQUIRED)
# The tests compile their small shaders as they run.
find_library(SHADERC shaderc REQUIRED)

vkvet_tests(reference vkvet_probe vkvet_reference vkvet_vulkan Vulkan::Headers ${SHADERC})
file(GLOB support CONFIGURE_DEPENDS support/*.cpp)
target_sources(reference_test PRIVATE ${support})
target_compile_definitions(reference_test PRIVATE VKVET_DEVICE_FIXTURES="${CMAKE_CURRENT_SOURCE_DIR}/devices")
add_dependencies(reference_test vkvet vkvet-worker VkLayer_vkvet_fault)
