tfscope_library(views_compare QT PUBLIC tfscope_views_common tfscope_report PRIVATE Qt6::Svg)
