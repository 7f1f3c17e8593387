irregular_sources = files('harness.c', 'programs/costs.c', 'programs/flows.c', 'programs/nesting.c',
  'programs/sharing.c', '../support.c')

irregular_runners = [executable('weft-irregular-weft', 'on_weft.c', irregular_sources, include_directories: '..',
  dependencies: [weft, opencl, libm])]

foreach name, compiler_name : {'libgomp': 'gcc', 'libomp': 'clang'}
  if bench_config.get('HAVE_' + name.to_upper()) == 1
    irregular_runners += custom_target('weft-irregular-' + name,
      input: ['on_openmp.c', irregular_sources],
      output: 'weft-irregular-' + name,
      depend_files: ['harness.h', 'on_openmp.h', 'program.h', '../adapters/server.h', '../support.h'],
      command: [find_program(compiler_name), '-std=gnu11', '-D_GNU_SOURCE', '-O2', '-g', '-fopenmp', '-Wall',
                '-Wextra', get_option('werror') ? ['-Werror'] : [], '-I', meson.current_source_dir() / '..',
                '@INPUT@', '-o', '@OUTPUT@', '-lm', '-ldl'])
  endif
endforeach

irregular_driver = executable('weft-irregular', 'driver.c', '../support.c',
  include_directories: ['..', public_include], dependencies: [glib, libm], link_depends: [irregular_runners, libweft_omp])

test('irregular', irregular_driver, args: ['--check', '--workers=2,16'], suite: 'bench', timeout: 120)
