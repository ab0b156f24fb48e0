vkvet_tests(quirks)
