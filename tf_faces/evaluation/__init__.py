"""What every task's `evaluate` shares."""
