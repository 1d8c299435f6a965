# A vendor's project: the conformance program against the shared and static libraries, and the manual's C++ program.
cmake_minimum_required(VERSION 3.13)
project(vendor C CXX)

find_package(gridlens 1.0 REQUIRED)
file(GLOB sources "${SUITE}/*.c")

add_executable(with_shared ${sources})
target_link_libraries(with_shared gridlens::gridlens)
add_executable(with_static ${sources})
target_link_libraries(with_static gridlens::static)

add_executable(from_manual "${MANUAL_PROGRAM}")
target_compile_features(from_manual PRIVATE cxx_std_17)
target_link_libraries(from_manual gridlens::gridlens)
