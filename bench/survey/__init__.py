"""Times many paths on inputs that nothing was tuned on, and ranks them by their distance from the JSON floor."""
