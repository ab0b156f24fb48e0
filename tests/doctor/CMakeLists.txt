find_package(Vulkan REQUIRED)

add_executable(fake_engine fake_engine.cpp)

add_executable(device_opener device_opener.cpp)
target_link_libraries(device_opener PRIVATE Vulkan::Vulkan)

vkvet_tests(doctor vkvet_workflows)
add_dependencies(doctor_test device_opener fake_engine trusting_runtime VkLayer_vkvet_fault)
