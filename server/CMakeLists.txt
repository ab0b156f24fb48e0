find_package(httplib REQUIRED COMPONENTS OpenSSL)
find_package(inja REQUIRED)
find_package(spdlog REQUIRED)

vkvet_library(vkvet_server vkvet_db vkvet_quirks)
target_link_libraries(vkvet_server PRIVATE httplib::httplib spdlog::spdlog)
file(GLOB pages CONFIGURE_DEPENDS pages/*.cpp)
target_sources(vkvet_server PRIVATE ${pages})
target_link_libraries(vkvet_server PRIVATE vkvet_web pantor::inja)
# The library's backlog of 5 makes a burst of clients wait for retransmissions.
# Its getaddrinfo_a() starts threads that crash ThreadSanitizer, and the resolver has timeouts of its own.
set_source_files_properties(listener.cpp client.cpp PROPERTIES COMPILE_DEFINITIONS CPPHTTPLIB_LISTEN_BACKLOG=1024
                            COMPILE_OPTIONS -UCPPHTTPLIB_USE_NON_BLOCKING_GETADDRINFO)
vkvet_embed(vkvet_server api_description ${CMAKE_CURRENT_SOURCE_DIR} ${CMAKE_CURRENT_SOURCE_DIR}/openapi.json)
