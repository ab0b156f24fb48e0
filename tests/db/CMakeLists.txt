vkvet_tests(db vkvet_db SQLiteCpp)
set_source_files_properties(history_test.cpp PROPERTIES COMPILE_DEFINITIONS VKVET_FIXTURES="${CMAKE_CURRENT_SOURCE_DIR}")
