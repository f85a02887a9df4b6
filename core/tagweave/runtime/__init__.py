"""What long work needs from its surroundings: threads, processes, progress and atomic writes."""
