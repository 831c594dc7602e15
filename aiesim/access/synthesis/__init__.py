"""From the order that is wanted to the tilings that give it."""
