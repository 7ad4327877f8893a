tfscope_library(layout HOT FOLDERS . PUBLIC tfscope_analysis tfscope_formats)

# The only program that links Graphviz. Linking its dot plugin directly needs no plugin list at run time.
find_library(GRAPHVIZ_DOT_PLUGIN gvplugin_dot_layout HINTS ${Graphviz_libgvc_LIBDIR} PATH_SUFFIXES graphviz REQUIRED)
add_executable(tfscope-dot graphviz/main.cpp)
target_link_libraries(tfscope-dot PRIVATE PkgConfig::Graphviz "${GRAPHVIZ_DOT_PLUGIN}")
target_compile_options(tfscope-dot PRIVATE ${TFSCOPE_WARNINGS})
set_target_properties(tfscope-dot PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/${TFSCOPE_NATIVE_DIR}" INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS tfscope-dot RUNTIME DESTINATION "${TFSCOPE_NATIVE_DIR}")
add_dependencies(tfscope_layout tfscope-dot)
