glib = dependency('glib-2.0', version: '>= 2.68', include_type: 'system', required: false)
jansson = dependency('jansson', version: '>= 2.13', required: false)
gsl = dependency('gsl', version: '>= 2.5', required: false)
# libcsv has no pkg-config file.
libcsv = cc.find_library('csv', has_headers: 'csv.h', required: false)
have_report = glib.found() and jansson.found() and libcsv.found()
have_overhead = have_report and gsl.found()

weft_commands = {'info': [], 'run': []}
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
  weft_commands += {'report': weft_report, 'export': weft_export,
    'run': declare_dependency(sources: ['run/child.c', 'run/reported.c'], dependencies: weft_report)}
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
library_folder = get_option('prefix') / get_option('libdir')
library_from_command = run_command('realpath', '-ms', '--relative-to', get_option('prefix') / get_option('bindir'),
  library_folder, check: true).stdout().strip()
weft_tool = executable('weft', 'main.c', 'info.c', 'replay/describe.c', 'run/command.c', 'run/preload.c',
  'run/program.c',
  c_args: ['-DWEFT_VERSION="@0@"'.format(meson.project_version()), '-DHAVE_GLIB=@0@'.format(glib.found().to_int()),
    '-DHAVE_REPORT=@0@'.format(have_report.to_int()), '-DHAVE_OVERHEAD=@0@'.format(have_overhead.to_int()),
    '-DLIBRARY_NAME="libweft-omp.so.@0@"'.format(meson.project_version()),
    '-DLIBRARY_FROM_COMMAND="@0@"'.format(library_from_command), '-DLIBRARY_INSTALLED="@0@"'.format(library_folder)],
  link_depends: libweft_omp,
  dependencies: weft_parts,
  install: true)
