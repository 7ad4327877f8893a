if(TFSCOPE_GUI)
    tfscope_tests(tfscope_window tfscope_report)
endif()
