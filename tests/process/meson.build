# Weft as a guest in a process: signals, masks, stacks and drivers.
