add_executable(observed-cavity printing_observer.cpp)
target_link_libraries(observed-cavity PRIVATE cavity-objects)
apio_warnings(observed-cavity)

apio_add_pytest(examples)
set_tests_properties(examples PROPERTIES LABELS long)
