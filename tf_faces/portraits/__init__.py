"""What the `large` recipes share: one network for whole heads of 256 pixels, its data, and its losses."""
