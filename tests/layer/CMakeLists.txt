find_package(Vulkan REQUIRED)
find_package(pugixml REQUIRED)

add_executable(inquirer inquirer.cpp)
target_link_libraries(inquirer PRIVATE Vulkan::Vulkan ${CMAKE_DL_LIBS})

foreach(kernel coopmat scalar)
  add_custom_command(OUTPUT ${kernel}.inc DEPENDS product.comp
                     COMMAND ${GLSLC} --target-env=vulkan1.3 -Werror -mfmt=c -DKERNEL_${kernel} -o ${kernel}.inc
                             ${CMAKE_CURRENT_SOURCE_DIR}/product.comp)
endforeach()
add_executable(trusting_runtime trusting_runtime.cpp coopmat.inc scalar.inc)
target_include_directories(trusting_runtime PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(trusting_runtime PRIVATE Vulkan::Vulkan)

vkvet_layer(newer_driver "Adds a newer matrix query, for tests" ${PROJECT_BINARY_DIR}/tests/newer_driver newer_driver.cpp)

vkvet_tests(layer vkvet_masking vkvet_workflows pugixml::pugixml)
target_compile_definitions(layer_test PRIVATE VULKAN_REGISTRY="${VULKAN_REGISTRY}")
add_dependencies(layer_test inquirer trusting_runtime VkLayer_vkvet_policy VkLayer_vkvet_fault
                 VkLayer_vkvet_newer_driver)
