add_subdirectory(runtime/cuda)
add_subdirectory(runtime)

file(GLOB sources CONFIGURE_DEPENDS bindings/*.cpp bindings/*.h)
Python_add_library(tfscope_engine MODULE WITH_SOABI ${sources})
set_target_properties(tfscope_engine PROPERTIES OUTPUT_NAME _tfscope_engine)
target_link_libraries(tfscope_engine PRIVATE tfscope_runtime tfscope_protocol tfscope_formats pybind11::headers)
target_compile_options(tfscope_engine PRIVATE ${TFSCOPE_WARNINGS} $<$<CONFIG:Quick>:-O1>)
target_compile_definitions(tfscope_engine PRIVATE PY_SSIZE_T_CLEAN)

tfscope_python(standin lib/tfscope/standin)
