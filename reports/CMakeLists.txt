add_library(warptune_reports STATIC
  bottleneck.cpp change_points.cpp comparison.cpp comparison_formats.cpp distributions.cpp header.cpp
  history.cpp occupancy.cpp page.cpp statistics.cpp status.cpp study_digest.cpp winner.cpp)
target_link_libraries(warptune_reports PUBLIC warptune_db PRIVATE Boost::headers)
warptune_embed(warptune_reports embedded_page
  page/page.html page/page.css page/page.js page/widgets.js ${CHART_JS})
