subdir('overhead')
subdir('replay')

weft_tool = executable('weft', 'main.c', 'info.c',
  c_args: '-DWEFT_VERSION="@0@"'.format(meson.project_version()),
  dependencies: [weft_internal, weft_overhead],
  install: true)
