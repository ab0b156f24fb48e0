file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(vkvet-bench ${sources})
target_link_libraries(vkvet-bench PRIVATE vkvet_workflows vkvet_kernels vkvet_snapshot vkvet_cli11)
add_dependencies(vkvet-bench vkvet-worker vkvet_installed_policy)

# The benchmark finds this beside itself, and knows by the message that it took effect.
add_library(vkvet-bench-routing MODULE routing/spread_experts.c)
set_target_properties(vkvet-bench-routing PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY $<TARGET_FILE_DIR:vkvet-bench>)
target_link_libraries(vkvet-bench-routing PRIVATE ${CMAKE_DL_LIBS})
add_dependencies(vkvet-bench vkvet-bench-routing)
set(message VKVET_SPREAD_MESSAGE="spread-over-all-experts")
target_compile_definitions(vkvet-bench-routing PRIVATE _GNU_SOURCE ${message})
target_compile_definitions(vkvet-bench PRIVATE VKVET_VERSION="${PROJECT_VERSION}" ${message})
