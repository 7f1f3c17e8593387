weftcc_paths = []
foreach macro, option : {'WEFTCC_TO_INCLUDE': 'includedir', 'WEFTCC_TO_LIBRARY': 'libdir'}
  path = run_command('realpath', '-ms', '--relative-to', get_option('prefix') / get_option('bindir'),
    get_option('prefix') / get_option(option), check: true).stdout().strip()
  weftcc_paths += '-D@0@="@1@"'.format(macro, path)
endforeach
executable('weftcc', 'main.c', dependencies: weftcc_parts, c_args: weftcc_paths, install: true)
