vkvet_tests(cli)
add_dependencies(cli_test vkvet vkvet-worker VkLayer_vkvet_fault)
target_compile_definitions(cli_test PRIVATE VKVET_SOURCE="${PROJECT_SOURCE_DIR}")
