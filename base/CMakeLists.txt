find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)
find_path(PCRE2_INCLUDE_DIR pcre2.h REQUIRED)
find_library(PCRE2_LIBRARY pcre2-8 REQUIRED)
find_package(simdutf REQUIRED)

vkvet_library(vkvet_base nlohmann_json::nlohmann_json Threads::Threads ${CMAKE_DL_LIBS})
target_include_directories(vkvet_base SYSTEM PRIVATE ${XXHASH_INCLUDE_DIR} ${PCRE2_INCLUDE_DIR})
target_link_libraries(vkvet_base PRIVATE simdutf::simdutf ${PCRE2_LIBRARY})
