# A vendor's project: the conformance program, against the installed shared and static libraries.
cmake_minimum_required(VERSION 3.13)
project(vendor C)

find_package(gridlens 1.0 REQUIRED)
file(GLOB sources "${gridlens_DIR}/../../../share/gridlens/conformance/*.c")

add_executable(with_shared ${sources})
target_link_libraries(with_shared gridlens::gridlens)
add_executable(with_static ${sources})
target_link_libraries(with_static gridlens::static)
