"""The photo path that every task shares: read, detect, crop, paste back, write."""
