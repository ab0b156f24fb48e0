add_test(NAME Linking.NothingSearchesTheWorkingFolder
         COMMAND ${CMAKE_READELF} --dynamic $<TARGET_FILE:vkvet> $<TARGET_FILE:vkvet-worker>
                 $<TARGET_FILE:vkvet_lookup> $<TARGET_FILE:VkLayer_vkvet_policy>
                 $<TARGET_FILE:vkvet-replay> $<TARGET_FILE:VkLayer_vkvet_capture>)
set_tests_properties(Linking.NothingSearchesTheWorkingFolder PROPERTIES FAIL_REGULAR_EXPRESSION "[[:]:|:]")

add_test(NAME Linking.TheWorkerBringsOnlyTheLoader COMMAND ${CMAKE_READELF} --dynamic $<TARGET_FILE:vkvet-worker>)
set_tests_properties(Linking.TheWorkerBringsOnlyTheLoader
                     PROPERTIES FAIL_REGULAR_EXPRESSION "[[]lib(gcc|simd|sqlite|stdc|toml|vkvet|zstd)")
