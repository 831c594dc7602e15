#include "fold.h"

// Neither of these may show up when --top names another graph.
Fold<NOT_DEFINED> unbuildable(500);
struct Second : Fold<1> {
    Second() : Fold(250) {}
} second;
