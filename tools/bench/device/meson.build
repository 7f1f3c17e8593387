# The runners of the device section. They link the layer to read its counts, which stay 0 unless it is loaded.
device_flags = ['-DKERNELS_PATH="@0@"'.format(meson.current_source_dir() / 'kernels.cl')]
device_runner = declare_dependency(
  link_with: static_library('bench-device', 'main.c', 'opencl.c', 'program.c', '../support.c',
    c_args: device_flags, include_directories: '..', dependencies: [gpu_layer_reader, opencl]),
  include_directories: '..', compile_args: device_flags, dependencies: [gpu_layer_reader, opencl, libm])

bench_programs += [
  executable('weft-bench-device-hand', 'hand.c', dependencies: device_runner),
  executable('weft-bench-device-weft', 'weft.c', dependencies: [device_runner, weft]),
]
if bench_peers and starpu.found()
  bench_programs += executable('weft-bench-device-starpu', 'starpu.c', dependencies: [device_runner, starpu])
endif
bench_config.set_quoted('GPU_LAYER_PATH', gpu_layer.full_path())
