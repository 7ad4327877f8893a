file(GLOB sources CONFIGURE_DEPENDS *.cpp *.h)
add_executable(tfscope ${sources})
target_link_libraries(tfscope PRIVATE CLI11::CLI11 tfscope_recorder tfscope_formats tfscope_analysis tfscope_layout
    tfscope_report)
target_compile_options(tfscope PRIVATE ${TFSCOPE_WARNINGS})
add_dependencies(tfscope tfscope_xla_hooks)
