tfscope_library(views_export QT PUBLIC tfscope_views_common tfscope_report PRIVATE tfscope_views_charts Qt6::Svg)
