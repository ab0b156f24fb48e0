vkvet_layer(fault "Injects faults and simulates other devices, for vkvet's tests" ${PROJECT_BINARY_DIR}/tests/layers
            script.cpp faults.cpp disguise.cpp broken_promises.cpp)
target_link_libraries(VkLayer_vkvet_fault PRIVATE nlohmann_json::nlohmann_json)
