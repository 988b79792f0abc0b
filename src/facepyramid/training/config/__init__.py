"""What a run's config may hold, and which of it decides the weights."""
