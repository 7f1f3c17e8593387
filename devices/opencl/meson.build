opencl_sources = files(
  'box.c', 'buffer.c', 'copy.c', 'device.c', 'division.c', 'error.c', 'fit.c', 'generated.c', 'launch.c',
  'loss.c', 'opencl.c', 'pinned.c', 'platform.c', 'preserve.c', 'queue.c', 'temporary.c', 'text.c', 'timing.c',
  'transfer.c', 'version.c', 'wake.c',
  'program/build.c', 'program/cache.c', 'program/program.c', 'program/signature.c', 'program/supplement.c',
  'source/gather.c', 'source/header.c', 'source/rewrite.c', 'source/token.c')
