vkvet_tests(db vkvet_db SQLiteCpp)
target_sources(db_test PRIVATE ../server/faulty_disk.cpp)
target_compile_definitions(db_test PRIVATE VKVET_FIXTURES="${CMAKE_CURRENT_SOURCE_DIR}")
