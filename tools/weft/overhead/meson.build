overhead_deps = [gsl, jansson, glib, libcsv]
weft_overhead = declare_dependency(
  link_with: static_library('weft-overhead', 'account.c', 'chart.c', 'command.c', 'estimate.c', 'fit.c', 'json.c',
    'launch.c', 'model.c', 'options.c', 'text.c', 'traces.c', 'table/heading.c', 'table/layout.c', 'table/mark.c',
    'table/number.c', 'table/pattern.c', 'table/sheet.c', 'table/table.c', link_with: weft_plot,
    dependencies: [overhead_deps, trace_reader]),
  dependencies: [overhead_deps, trace_reader])
