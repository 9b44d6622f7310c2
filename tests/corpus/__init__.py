"""Crashes whose cause, line and last words are known. scripts/crash-table scores them."""
