if(TFSCOPE_GUI)
    tfscope_tests(tfscope_window tfscope_report tfscope_proto)
endif()
