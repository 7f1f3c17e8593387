weftcc = disabler()
if get_option('weftcc').disabled()
  subdir_done()
endif

glib = dependency('glib-2.0', version: '>= 2.68', include_type: 'system', required: get_option('weftcc'))

# libclang has no pkg-config file. Debian keeps it under a prefix that only llvm-config or clang can tell.
libclang_prefixes = ['/usr']
foreach name : ['clang', 'llvm-config']
  program = find_program(name, required: false)
  if program.found()
    resolved = run_command('readlink', '-f', program.full_path(), check: true).stdout().strip()
    libclang_prefixes = [import('fs').parent(import('fs').parent(resolved))] + libclang_prefixes
  endif
endforeach
libclang = dependency('', required: false)
foreach prefix : libclang_prefixes
  flags = prefix == '/usr' ? [] : ['-isystem', prefix / 'include']
  if not libclang.found() and cc.has_header_symbol('clang-c/Index.h', 'clang_Cursor_getVarDeclInitializer', args: flags)
    library = cc.find_library('clang', dirs: prefix / 'lib', required: false)
    if library.found()
      libclang = declare_dependency(compile_args: flags, dependencies: library)
    endif
  endif
endforeach

if not glib.found() or not libclang.found()
  assert(not get_option('weftcc').enabled(), 'weftcc needs libclang 12 or later')
  message('weftcc and the annotated programs are left out: they need libclang and GLib')
  subdir_done()
endif

weftcc_prelude = custom_target('prelude.inc', input: 'prelude/prelude.h', output: 'prelude.inc', capture: true,
  depend_files: files('prelude/stddef.h', 'prelude/stdint.h', '../../include/weft.h', '../../include/weft/items.h'),
  command: [find_program('prelude/embed.sh'), cc.cmd_array(), '-E', '-P', '-nostdinc',
            '-I', meson.current_source_dir() / 'prelude', '-I', meson.project_source_root() / 'include', '@INPUT@'])

weftcc_parts = declare_dependency(
  include_directories: include_directories('.'),
  dependencies: [glib, libclang, libm],
  link_with: static_library('weftcc', weftcc_prelude, 'translate.c',
    'text/pool.c', 'text/source.c', 'text/token.c', 'text/warning.c',
    'syntax/clause.c', 'syntax/hoist.c', 'syntax/mask.c', 'syntax/node.c', 'syntax/probe.c', 'syntax/tree.c',
    'syntax/type.c',
    'model/atomic.c', 'model/layout.c', 'model/nest.c', 'model/openmp.c', 'model/place.c', 'model/pragma.c',
    'model/program.c', 'model/reducer.c',
    'model/section.c', 'model/simd.c', 'model/spelling.c', 'model/task.c', 'model/use.c',
    'check/body.c', 'check/flow.c', 'check/jump.c', 'check/openmp.c', 'check/pending.c', 'check/race.c',
    'opencl/atomic.c', 'opencl/inline.c', 'opencl/memory.c',
    'opencl/call.c', 'opencl/pointer.c', 'opencl/print.c', 'opencl/scope.c', 'opencl/stride.c', 'opencl/unit.c',
    'kernel/arguments.c', 'kernel/bounds.c', 'kernel/kernel.c', 'kernel/order.c', 'kernel/reduction.c',
    'host/atomic.c',
    'host/function.c', 'host/items.c', 'host/object.c', 'host/ordered.c', 'host/rounding.c',
    'host/statement.c',
    'skeleton/element.c', 'skeleton/hint.c', 'skeleton/loops.c', 'skeleton/pass.c',
    'skeleton/term.c', 'skeleton/write.c',
    'driver/command.c', 'driver/foreign.c', 'driver/process.c',
    include_directories: public_include,
    dependencies: [glib, libclang]))

# This one is for the build itself. driver/ has the one that is installed, which looks beside its own folder.
weftcc = executable('weftcc', 'driver/main.c', dependencies: weftcc_parts, link_depends: libweft,
  c_args: ['-DWEFTCC_TO_INCLUDE="@0@"'.format(meson.project_source_root() / 'include'),
           '-DWEFTCC_TO_LIBRARY="@0@"'.format(meson.project_build_root())])
meson.override_find_program('weftcc', weftcc)
subdir('driver')

# Builds annotated C as the rest is built: executable(NAME, annotated_c.process(FILES), dependencies: weft).
annotated_flags = ['-std=gnu11', '-D_GNU_SOURCE', '-Wall', '-Wextra', '-fPIC']
annotated_flags += get_option('optimization') == 'plain' ? [] : ['-O' + get_option('optimization')]
annotated_flags += get_option('debug') ? ['-g'] : []
annotated_flags += get_option('werror') ? ['-Werror'] : []
annotated_flags += get_option('b_sanitize') == 'none' ? [] : ['-fsanitize=' + get_option('b_sanitize')]
annotated_c = generator(weftcc, output: '@BASENAME@.o', depfile: '@BASENAME@.d',
  arguments: ['--weft-cc=' + ' '.join(cc.cmd_array()), annotated_flags, '@EXTRA_ARGS@', '-MD', '-MF', '@DEPFILE@',
              '-c', '@INPUT@', '-o', '@OUTPUT@'])
