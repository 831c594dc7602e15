"""Routes streams through the stream switches. `router.route` is the way in, and `flows` has its types."""
