if get_option('b_sanitize') != 'none' or meson.is_cross_build()
  subdir_done()
endif
if is_disabler(weftcc) or not have_overhead or not mpi.found() or not mpiexec.found() or not is_variable('gas')
  message('The manual\'s samples are not tested: they need every part of Weft')
  subdir_done()
endif

samples_script = find_program('samples.sh')
samples_env = project_env + mpiexec_env
samples_need = [weft_tool, libweft_omp, weftcc, libweft_static, libweft_mpi, gpu_layer, gas, calcium, example_programs['stencil']]
test('docs', samples_script, args: meson.project_build_root(), env: samples_env, depends: samples_need,
  suite: 'project', timeout: 600, priority: 8)
# For `tools/dev package`.
run_target('slow-samples', command: [samples_script, meson.project_build_root(), 'slow'], env: samples_env,
  depends: samples_need)

# samples.sh builds the harnesses itself. These targets are for clang-tidy and editors.
samples = custom_target('samples.txt', output: 'samples.txt', capture: true, build_always_stale: true,
  command: [find_program('extract.sh'), meson.current_build_dir()], build_by_default: false)
static_library('harnesses', samples,
  run_command('sh', '-c', 'cd "$0" && ls *.c', meson.current_source_dir(), check: true).stdout().split(),
  c_args: '-Wno-unknown-pragmas', dependencies: weft_mpi, build_by_default: false)
