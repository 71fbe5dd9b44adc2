"""From a user's files to one validated trial."""
