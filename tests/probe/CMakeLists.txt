find_package(pugixml REQUIRED)

vkvet_tests(probe vkvet_probe vkvet_workflows vkvet_db vkvet_server pugixml::pugixml)
add_dependencies(probe_test vkvet vkvet-worker trusting_runtime VkLayer_vkvet_fault)
target_compile_definitions(probe_test PRIVATE VKVET_SOURCE="${PROJECT_SOURCE_DIR}")
