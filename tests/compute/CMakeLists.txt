vkvet_tests(compute vkvet_executor)
