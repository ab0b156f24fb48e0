find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)
find_package(simdutf REQUIRED)

vkvet_library(vkvet_base nlohmann_json::nlohmann_json Threads::Threads ${CMAKE_DL_LIBS})
target_include_directories(vkvet_base SYSTEM PRIVATE ${XXHASH_INCLUDE_DIR})
target_link_libraries(vkvet_base PRIVATE simdutf::simdutf)
