# libcsv has no pkg-config file.
overhead_deps = [dependency('gsl', version: '>= 2.5', required: false),
  dependency('jansson', version: '>= 2.11', required: false), glib,
  cc.find_library('csv', has_headers: 'csv.h', required: false)]

have_overhead = true
foreach dep : overhead_deps
  have_overhead = have_overhead and dep.found()
endforeach
if not have_overhead
  message('weft overhead is left out: it needs GSL, Jansson, GLib and libcsv')
  weft_overhead = declare_dependency(sources: files('absent.c'))
  subdir_done()
endif

weft_overhead = declare_dependency(
  link_with: static_library('weft-overhead', 'account.c', 'chart.c', 'command.c', 'estimate.c', 'fit.c', 'json.c',
    'launch.c', 'model.c', 'options.c', 'text.c', 'traces.c', 'table/heading.c', 'table/layout.c', 'table/mark.c',
    'table/number.c', 'table/pattern.c', 'table/sheet.c', 'table/table.c', link_with: weft_plot,
    dependencies: [overhead_deps, trace_reader]),
  dependencies: [overhead_deps, trace_reader])
