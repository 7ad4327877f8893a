tfscope_library(views_common QT PUBLIC tfscope_analysis Qt6::Widgets PRIVATE tfscope_formats Qt6::Svg)

set(resources "${PROJECT_SOURCE_DIR}/resources")
file(GLOB files CONFIGURE_DEPENDS "${resources}/icons/*.svg" "${resources}/themes/*"
    "${resources}/thumbnails/*.svg")
qt_add_resources(tfscope_views_common resources PREFIX / BASE "${resources}" FILES ${files})
