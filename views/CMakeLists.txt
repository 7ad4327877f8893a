# Every other folder is one view: a library that defines `void tfscope::views::installFolder(Workbench&)`.
add_subdirectory(common)

file(GLOB lists CONFIGURE_DEPENDS */CMakeLists.txt)
set(views)
foreach(list ${lists})
    get_filename_component(folder "${list}" DIRECTORY)
    get_filename_component(name "${folder}" NAME)
    if(NOT name STREQUAL "common")
        add_subdirectory(${name})
        list(APPEND views ${name})
    endif()
endforeach()
set(TFSCOPE_VIEWS ${views} PARENT_SCOPE)
