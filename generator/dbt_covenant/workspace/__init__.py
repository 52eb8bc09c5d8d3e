"""What each command does, callable without a terminal."""
