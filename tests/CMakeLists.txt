# Each folder with a CMakeLists.txt holds the Qt Test programs of one area. The Python tests are run by pytest.
file(GLOB lists CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(list ${lists})
    get_filename_component(folder "${list}" DIRECTORY)
    add_subdirectory("${folder}")
endforeach()
