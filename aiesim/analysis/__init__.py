"""From what the engine observed to a result: order, budgets, deadlock, bottleneck."""
