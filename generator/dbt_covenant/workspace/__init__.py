"""What each command does, callable without a terminal. A command has one module, and imports only what it needs."""
