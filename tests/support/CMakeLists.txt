vkvet_library(vkvet_test_support vkvet_quirks reproc++)
