# Each folder but the shared ones is a view: a library that defines `void tfscope::views::installFolder(Workbench&)`.
set(shared common charts study)

file(GLOB lists CONFIGURE_DEPENDS */CMakeLists.txt)
set(views)
foreach(list ${lists})
    get_filename_component(folder "${list}" DIRECTORY)
    get_filename_component(name "${folder}" NAME)
    add_subdirectory(${name})
    if(NOT name IN_LIST shared)
        list(APPEND views ${name})
    endif()
endforeach()
set(TFSCOPE_VIEWS ${views} PARENT_SCOPE)
