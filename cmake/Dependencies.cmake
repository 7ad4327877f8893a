# Third-party libraries. tools/packages.txt names the Debian package of each.

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json 3.11 REQUIRED)
find_package(CLI11 REQUIRED)
find_package(SQLite3 REQUIRED)
find_package(Protobuf REQUIRED)
find_package(Eigen3 3.4 REQUIRED NO_MODULE)
pkg_check_modules(Graphviz REQUIRED IMPORTED_TARGET libcgraph libgvc)

if(NOT Python_EXECUTABLE AND EXISTS /usr/bin/python3)
    # The distribution's interpreter is the one that its NumPy and headers belong to.
    set(Python_EXECUTABLE /usr/bin/python3)
endif()
find_package(Python 3.9 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(pybind11 CONFIG REQUIRED)

if(TFSCOPE_GUI)
    find_package(Qt6 6.4 REQUIRED COMPONENTS Widgets Svg Concurrent)
endif()
if(TFSCOPE_TESTS)
    find_package(Qt6 6.4 REQUIRED COMPONENTS Test)
endif()
