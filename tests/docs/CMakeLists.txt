add_test(NAME Docs.Commands COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/commands.sh $<TARGET_FILE:vkvet>)
set_tests_properties(Docs.Commands PROPERTIES TIMEOUT 600
  ENVIRONMENT VK_DRIVER_FILES=${PROJECT_BINARY_DIR}/share/vkvet/lavapipe.json)

find_package(Vulkan REQUIRED)
cmake_path(GET Vulkan_INCLUDE_DIR PARENT_PATH toolchain)
set(tools CMAKE_COMMAND=${CMAKE_COMMAND} "C_COMPILER=${CMAKE_C_COMPILER} ${CMAKE_C_FLAGS}" GLSLC=${GLSLC}
          TOOLCHAIN=${toolchain})

file(GLOB guides CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/docs/guides/*.md)
foreach(guide IN LISTS guides)
  cmake_path(GET guide STEM name)
  add_test(NAME Docs.Guide.${name} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/guide.sh ${PROJECT_BINARY_DIR} ${name})
  set_tests_properties(Docs.Guide.${name} PROPERTIES TIMEOUT 600 ENVIRONMENT "${tools}")
endforeach()
