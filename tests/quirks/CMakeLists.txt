vkvet_tests(quirks vkvet_engines)
