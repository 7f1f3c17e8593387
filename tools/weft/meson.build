glib = dependency('glib-2.0', version: '>= 2.68', include_type: 'system', required: false)
if glib.found()
  subdir('trace')
  weft_plot = static_library('weft-plot', 'plot.c', dependencies: [glib, libm])
  weft_models = declare_dependency(sources: 'models.c', link_with: weft_plot)
else
  message('weft models and the commands that read traces are left out: they need GLib')
  weft_models = []
endif
jansson = dependency('jansson', version: '>= 2.13', required: false)
libcsv = cc.find_library('csv', has_headers: 'csv.h', required: false)
have_report = glib.found() and jansson.found() and libcsv.found()
if have_report
  subdir('report')
  subdir('export')
else
  message('weft report and weft export are left out: they need GLib, Jansson and libcsv')
  weft_report = declare_dependency(sources: files('report/absent.c'))
  weft_export = declare_dependency()
endif
subdir('overhead')
subdir('replay')

weft_tool = executable('weft', 'main.c', 'info.c', 'replay/describe.c',
  c_args: ['-DWEFT_VERSION="@0@"'.format(meson.project_version()), glib.found() ? '-DHAVE_GLIB' : []],
  dependencies: [weft_internal, weft_models, weft_report, weft_export, weft_overhead, weft_replay],
  install: true)
