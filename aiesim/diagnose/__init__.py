"""Why a design fails or how near it is to that, and what mends it. Each answer comes from further runs."""
