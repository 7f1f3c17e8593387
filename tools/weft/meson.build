glib = dependency('glib-2.0', version: '>= 2.68', include_type: 'system', required: false)
if glib.found()
  subdir('trace')
else
  message('The commands that read traces are left out: they need GLib')
endif
subdir('overhead')
subdir('replay')

weft_tool = executable('weft', 'main.c', 'info.c', 'replay/describe.c',
  c_args: ['-DWEFT_VERSION="@0@"'.format(meson.project_version()), glib.found() ? '-DHAVE_GLIB' : []],
  dependencies: [weft_internal, weft_overhead, weft_replay],
  install: true)
