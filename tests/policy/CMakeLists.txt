vkvet_tests(policy vkvet_snapshot vkvet_workflows)
target_compile_definitions(policy_test PRIVATE VKVET_POLICY_FIXTURE="${CMAKE_CURRENT_SOURCE_DIR}/policy-1.db")
add_dependencies(policy_test vkvet)

find_package(VulkanLoader REQUIRED)
add_executable(lookup_example ${PROJECT_SOURCE_DIR}/quirks/lookup/example.c)
set_target_properties(lookup_example PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF)
target_compile_options(lookup_example PRIVATE -pedantic)
target_link_libraries(lookup_example PRIVATE vkvet::lookup Vulkan::Loader)
add_dependencies(policy_test lookup_example)

# Only so that the lint knows how to compile it.
add_library(lookup_consumer OBJECT EXCLUDE_FROM_ALL consumer/consumer.c)
target_link_libraries(lookup_consumer PRIVATE vkvet::lookup)

foreach(route IN ITEMS find_package pkg-config FetchContent)
  add_test(NAME Consumer.PicksAKernelThrough_${route}
           COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/consumer/build.sh ${route} ${PROJECT_BINARY_DIR})
  set_tests_properties(Consumer.PicksAKernelThrough_${route} PROPERTIES TIMEOUT 900 ENVIRONMENT
    "CC=${CMAKE_C_COMPILER};CXX=${CMAKE_CXX_COMPILER};CFLAGS=${CMAKE_C_FLAGS};CMAKE_PREFIX_PATH=${CMAKE_PREFIX_PATH}")
endforeach()
