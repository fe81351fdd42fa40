"""The tagmem command."""
