# Somebody else's project, which uses the lookup library.
cmake_minimum_required(VERSION 3.25)
project(consumer LANGUAGES C)

if(VKVET_URL)
  include(FetchContent)
  FetchContent_Declare(vkvet GIT_REPOSITORY ${VKVET_URL} GIT_TAG main)
  FetchContent_MakeAvailable(vkvet)
else()
  find_package(vkvet 0.1 REQUIRED)
endif()

add_executable(consumer consumer.c)
target_link_libraries(consumer PRIVATE vkvet::lookup)
