find_package(Vulkan REQUIRED)

foreach(kernel scale racy far_race long_sum)
  set(module ${PROJECT_BINARY_DIR}/tests/shaders/${kernel}.spv)
  add_custom_command(OUTPUT ${module} DEPENDS scale.comp
                     COMMAND ${GLSLC} --target-env=vulkan1.2 -Werror -DKERNEL_${kernel} -o ${module}
                             ${CMAKE_CURRENT_SOURCE_DIR}/scale.comp)
  list(APPEND modules ${module})
endforeach()
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/tests/shaders)

add_executable(varied_engine varied_engine.cpp ${modules})
target_link_libraries(varied_engine PRIVATE Vulkan::Vulkan)

vkvet_tests(check)
target_compile_definitions(check_test PRIVATE C_COMPILER="${CMAKE_C_COMPILER}" VULKAN_INCLUDE="${Vulkan_INCLUDE_DIR}")
# Only a sanitized program can load a sanitized fault layer.
set(sanitize_option -fno-sanitize=all)
if(VKVET_SANITIZE)
  set(sanitize_option -fsanitize=${VKVET_SANITIZE})
endif()
target_compile_definitions(check_test PRIVATE SANITIZE_OPTION="${sanitize_option}")
add_dependencies(check_test varied_engine trusting_runtime vkvet VkLayer_vkvet_fault)
