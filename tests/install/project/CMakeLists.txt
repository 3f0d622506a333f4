# A user's project in one language, which knows AP-IO only as an installed package.
cmake_minimum_required(VERSION 3.22)
project(solver LANGUAGES ${LANGUAGE})
find_package(apio 1.0 REQUIRED)
add_executable(solver ${SOURCE})
target_link_libraries(solver PRIVATE apio::apio)
