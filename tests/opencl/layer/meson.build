if get_option('tests').disabled() and get_option('bench').disabled()
  subdir_done()
endif

# To run a program under it, add `gpu_layer_env` to the environment. To use the controls of gpu_layer.h,
# depend on `gpu_layer_reader`.
gpu_layer = shared_library('gpu-layer',
  'buffers.c', 'callbacks.c', 'command.c', 'control.c', 'devices.c', 'kernels.c', 'objects.c', 'timeline.c',
  dependencies: [threads, opencl.partial_dependency(compile_args: true, includes: true)],
  gnu_symbol_visibility: 'hidden')
gpu_layer_env = {'OPENCL_LAYERS': gpu_layer.full_path()}
gpu_layer_reader = declare_dependency(link_with: gpu_layer, include_directories: '.')
