tfscope_library(analysis FOLDERS . findings fixes PUBLIC tfscope_session PRIVATE tfscope_formats)
