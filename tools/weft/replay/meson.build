area_bound = declare_dependency(link_with: static_library('area-bound', 'bound.c'),
  include_directories: internal_include, dependencies: libm)
