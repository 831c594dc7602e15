"""What limits a graph's rate, and how to relieve it."""
