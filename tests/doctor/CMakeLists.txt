add_executable(fake_engine fake_engine.cpp)

vkvet_tests(doctor vkvet_workflows)
add_dependencies(doctor_test fake_engine)
