find_package(httplib REQUIRED COMPONENTS OpenSSL)
find_package(inja REQUIRED)
find_package(spdlog REQUIRED)

# The library's backlog of 5 makes a burst of clients wait for retransmissions. It holds up to 8 KiB for each header,
# and wakes every 10 ms for each idle connection. Its getaddrinfo_a() starts threads that crash ThreadSanitizer, and
# the resolver has timeouts of its own.
set(httplib_limits CPPHTTPLIB_LISTEN_BACKLOG=1024 CPPHTTPLIB_HEADER_MAX_COUNT=64
                   CPPHTTPLIB_KEEPALIVE_TIMEOUT_CHECK_INTERVAL_USECOND=200000)
target_compile_definitions(httplib::httplib INTERFACE ${httplib_limits})
set(httplib_settings COMPILE_OPTIONS -UCPPHTTPLIB_USE_NON_BLOCKING_GETADDRINFO)

add_subdirectory(client)

vkvet_library(vkvet_server vkvet_db vkvet_explain vkvet_client)
target_link_libraries(vkvet_server PRIVATE httplib::httplib spdlog::spdlog vkvet_web pantor::inja)
set_source_files_properties(http/listener.cpp http/messages.cpp PROPERTIES ${httplib_settings})
vkvet_embed(vkvet_server api_description ${CMAKE_CURRENT_SOURCE_DIR}/api ${CMAKE_CURRENT_SOURCE_DIR}/api/openapi.json)
