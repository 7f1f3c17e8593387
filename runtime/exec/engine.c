#include "runtime/exec/engine.h"

struct engine engine;
struct progress progress;
