"""Whether what happened is what the design needs: order, budgets, hazards, values, and the verdict."""
