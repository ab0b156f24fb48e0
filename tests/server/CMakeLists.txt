vkvet_tests(server vkvet_server vkvet_workflows SQLiteCpp)
target_sources(server_test PRIVATE faulty_disk.cpp)
add_dependencies(server_test vkvet VkLayer_vkvet_fault)

find_program(OPENSSL_PROGRAM openssl REQUIRED)
set_source_files_properties(network_test.cpp PROPERTIES COMPILE_DEFINITIONS VKVET_OPENSSL="${OPENSSL_PROGRAM}")
