# A test program defines test_suite(); the archive supplies main() unless the program has its own.
test_support = declare_dependency(
  link_with: static_library('test-support', 'main.c', 'capture.c', 'deny.c', 'expect.c', 'latch.c', 'threads.c',
    dependencies: [check, weft]),
  include_directories: include_directories('.'),
  dependencies: [check, weft])

test_require = declare_dependency(
  link_with: static_library('test-require', 'require.c', dependencies: weft),
  include_directories: include_directories('.'),
  dependencies: weft)

shuffler = shared_module('shuffler', 'shuffler.c', include_directories: public_include, dependencies: threads)
shuffled = {'WEFT_SCHED': shuffler.full_path()}

# Add to it with `test_env + {...}`. The caches keep tests out of the user's home folder.
test_env = {
  'WEFT_CACHE': meson.project_build_root() / 'cache' / 'weft',
  'POCL_CACHE_DIR': meson.project_build_root() / 'cache' / 'pocl',
  # Otherwise PoCL compiles a kernel again for each size of work-group. The examples' tests leave that on.
  'POCL_WORK_GROUP_SPECIALIZATION': '0',
  # GCC 12's leak checker crashes on the thread-local storage of a driver's libraries.
  'ASAN_OPTIONS': 'intercept_tls_get_addr=0',
  'LSAN_OPTIONS': 'print_suppressions=0:suppressions=' + meson.current_source_dir() / 'drivers.supp',
  'UBSAN_OPTIONS': 'halt_on_error=1:print_stacktrace=1',
  'TSAN_OPTIONS': 'halt_on_error=1:atexit_sleep_ms=0',
  # QEMU shares TSan's trouble with threads in a forked child.
  'CK_EXCLUDE_TAGS': get_option('b_sanitize') == 'thread' or meson.is_cross_build() ? 'beyond-tsan' : '',
}
