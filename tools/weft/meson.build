glib = dependency('glib-2.0', version: '>= 2.68', include_type: 'system', required: false)
jansson = dependency('jansson', version: '>= 2.13', required: false)
gsl = dependency('gsl', version: '>= 2.5', required: false)
# libcsv has no pkg-config file.
libcsv = cc.find_library('csv', has_headers: 'csv.h', required: false)
have_report = glib.found() and jansson.found() and libcsv.found()
have_overhead = have_report and gsl.found()

weft_commands = {'info': []}
if glib.found()
  subdir('trace')
  weft_plot = static_library('weft-plot', 'plot.c', dependencies: [glib, libm])
else
  message('weft models and weft replay are left out: they need GLib')
endif
subdir('replay')
if glib.found()
  weft_commands += {'replay': weft_replay,
    'models': declare_dependency(sources: 'models.c', link_with: weft_plot, dependencies: trace_reader)}
endif
if have_report
  subdir('report')
  subdir('export')
  weft_commands += {'report': weft_report, 'export': weft_export}
else
  message('weft report and weft export are left out: they need GLib, Jansson and libcsv')
endif
if have_overhead
  subdir('overhead')
  weft_commands += {'overhead': weft_overhead}
else
  message('weft overhead is left out: it needs GLib, Jansson, libcsv and GSL')
endif

weft_parts = [weft_internal]
foreach name, part : weft_commands
  weft_parts += part
endforeach
weft_tool = executable('weft', 'main.c', 'info.c', 'replay/describe.c',
  c_args: ['-DWEFT_VERSION="@0@"'.format(meson.project_version()), '-DHAVE_GLIB=@0@'.format(glib.found().to_int()),
    '-DHAVE_REPORT=@0@'.format(have_report.to_int()), '-DHAVE_OVERHEAD=@0@'.format(have_overhead.to_int())],
  dependencies: weft_parts,
  install: true)
