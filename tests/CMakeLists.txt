find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)
find_package(reproc++ REQUIRED)
include(GoogleTest)

# Tests spend their time in the product, and compile in half the time unoptimised.
add_compile_options(-O0)

# vkvet_tests(NAME LINKS...): the program NAME_test, from the *_test.cpp files in the current folder.
function(vkvet_tests name)
  file(GLOB sources CONFIGURE_DEPENDS *_test.cpp)
  add_executable(${name}_test ${sources})
  target_link_libraries(${name}_test PRIVATE vkvet_test_support GTest::gmock_main rapidcheck ${ARGN})
  gtest_discover_tests(${name}_test DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60
                       PROPERTIES LABELS ${name} TIMEOUT 600 ENVIRONMENT RC_PARAMS=seed=1)
endfunction()

vkvet_add_folders(${CMAKE_CURRENT_SOURCE_DIR})
