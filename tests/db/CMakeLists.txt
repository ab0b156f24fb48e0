vkvet_tests(db vkvet_db SQLiteCpp)
